"""Random programs that tangle loops, blocks, jumps, rescue, ensure and assignments, and print the order of events.

To compare many with CRuby, which itself crashes under a few seeds:

    python tests/vm/random_programs.py path/to/ruby SEED COUNT [OPTION OF evilpy run]...
"""

import random
import re
import subprocess
import sys

PRELUDE = """
def note(mark) = ($log << mark; ($fuel -= 1) < 0 ? throw(:stop, :no_fuel) : mark)
def flip = ($seed = ($seed * 75 + 74) % 65537).odd?
def again? = ($retries -= 1) > 0
def once = yield(1)
def twice = [yield(1, 2), yield([3, 4])]
def guarded = begin; yield; ensure; note(:guard); end
def take(a = :none, *rest, key: :none, **more) = [a, rest, key, more]
class Box
  def [](*index) = note([:get, index])[1][0]
  def []=(*index); note([:set, index]); end
  def item = flip ? note(:item) : nil
  def item=(value); note([:item=, value]); end
end
def report(line) = print("\\n#{line}\\n")
def check(name, source)
  eval(source)
rescue SyntaxError
  3.times { report "#{name} refused" }
else
  3.times do |seed|
    $log, $fuel, $retries, $seed = [], 60, 4, seed
    result = begin
      catch(:stop) { send(name) }
    rescue => error
      [error.class, error.cause.class]
    end
    report "#{name} #{result.inspect} #{$log.inspect}"
  end
end
"""
# E is an expression, S some statements, L those of a loop, B of a block, R of a rescue clause, and T a target.
EXPRESSIONS = [
    *("(E && E)", "(E || E)", "(flip ? E : E)", "(!E)", "[E, E]", "[*E, E]", '"#{E}-#{E}"', "{a: E, **{b: E}}"),
    *("take(E, E)", "take(*E, key: E)", "take(other: E)", "(T = E)", "(T ||= E)", "(T &&= E)", "E&.itself"),
    *("(T, T = E, E)", "(T, *T = E)", "((T, T), T = E, E)", "(*T, T = *E, E)", "(E rescue E)", "(S; E)"),
    *(
        "(if E then S; E else E end)",
        "(unless E then E end)",
        "(case E when E, nil then E when *[E] then E else E end)",
    ),
    *("(case [E, E]\nin [nil, a] then E\nin [*, Symbol => b, *] if flip then E\nin [Array, _] | [_, 1] then E\nend)",),
    *("(E in [Symbol, *] | {a: Symbol})", "(while note(:w) && flip do L end)", "(begin L end until note(:u) && flip)"),
    *("(for a in [1, 2] do B end)", "once { |x| B; x }", "twice { |x, y| B; [x, y] }", "guarded { B; E }"),
    *("[1, 2].map { |x| B; E }", "-> { B; E }.call", "proc { B; E }.call", "loop { note(:l); B; break E }"),
    *("(begin; S; E; rescue ArgumentError; R; E; rescue => b; b = 0; R; else; S; E; end)", "catch(:t) { B; E }"),
    *("(begin; S; E; ensure; C; end)", "(begin; S; rescue; R; E; ensure; C; end)", "defined?(zork(E))"),
]
ATOMS = ["a", "b", "nil", "1", "false", "@v", "$!.class", "note(:N)", "note(:N)", "flip"]
TARGETS = ["a", "b", "@v", "box[E]", "box.item", "(note(:N) && box).item"]
JUMPS = ["return E if flip", "raise ArgumentError if flip", "raise 'x' if flip", "throw :t, E if flip"]
LOOP_JUMPS = ["break E if flip", "next E if flip", "redo if again?"]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def method(self, name):
        return f"def {name}\n  a = b = @v = nil; box = Box.new\n  {self.fill('S; [E, a, b]', 4, JUMPS)}\nend\n"

    def fill(self, template, depth, jumps):
        return re.sub(r"\b[ESLBRCTN]\b", lambda hole: self.hole(hole[0], depth - 1, jumps), template)

    def hole(self, kind, depth, jumps):
        choice = self.random.choice
        if kind == "N":
            return f"n{self.random.randrange(100)}"
        if kind in "ET":
            forms = TARGETS if kind == "T" else EXPRESSIONS if depth > 0 and self.random.random() < 0.7 else ATOMS
            return self.fill(choice(forms), depth, [jump for jump in jumps if not jump.startswith("retry")])
        jumps = {"L": JUMPS + LOOP_JUMPS, "B": JUMPS + LOOP_JUMPS, "R": [*jumps, "retry if again?"]}.get(kind, jumps)
        return self.fill("; ".join(choice([choice(jumps), "E"]) for _ in range(choice([1, 2]))), depth + 1, jumps)


def compare(ruby, seed, count, *options):
    """How many methods CRuby ran, and a description of each that did something else here. The shortest come first."""
    generator = Generator(seed)
    methods = {f"m{number}": generator.method(f"m{number}") for number in range(count)}
    source = PRELUDE + "".join(f"check :{name}, <<'RUBY'\n{text}RUBY\n" for name, text in methods.items())
    commands = [ruby, "-W0", "-"], [sys.executable, "-m", "evilpy", "run", *options, "-"]
    runs = (subprocess.run(each, input=source, stdout=subprocess.PIPE, text=True, check=True) for each in commands)
    lines = zip(*(re.findall(r"(?m)^m\d+ .*", run.stdout) for run in runs), strict=True)
    # CRuby's own compiler gives up on a few of these, and dumps its bytecode among the results.
    pairs = [(theirs.split()[0], theirs, ours) for theirs, ours in lines if not theirs.endswith("refused")]
    found = {
        name: f"{methods[name]}CRuby:  {theirs}\nevilpy: {ours}\n" for name, theirs, ours in pairs if theirs != ours
    }
    return len({name for name, _, _ in pairs}), sorted(found.values(), key=len)


def main(ruby, seed, count, *options):
    total, differences = compare(ruby, int(seed), int(count), *options)
    print(*differences[:5], f"{len(differences)} of {total} differ", sep="\n")
    return bool(differences)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
