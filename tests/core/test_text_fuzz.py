"""Seeded random formats, pack templates, regexps and String calls get Ruby 4.0's answer, or a plain refusal.

For a longer run: EVILPY_FUZZ_CASES=5000 EVILPY_FUZZ_SEED=7 pytest tests/core/test_text_fuzz.py
"""

import os
import random
import subprocess
import sys

import pytest

CASES = int(os.environ.get("EVILPY_FUZZ_CASES", "400"))
SEED = int(os.environ.get("EVILPY_FUZZ_SEED", "1"))

PRELUDE = """
$VERBOSE = nil
def shown(value)
  case value
  when Array then "[#{value.map { |each| shown(each) }.join(", ")}]"
  when String then "#{value.b.dump}#{value.encoding if value.unpack1("H*").match?(/\\A(..)*?[89a-f]/)}"
  when MatchData then shown([value.begin(0), *value.to_a])
  else value.inspect
  end
end
def show
  puts shown(yield)
rescue RegexpError
  puts "RegexpError"
rescue Exception => error
  puts "#{error.class} #{error.message.b.dump}"
end
def after(string) = [yield(string), string]
"""

NUMBERS = "0 1 -1 7 -8 65 255 -256 233 8364 2**31 -2**63 2**70 -2**70+3".split()
FLOATS = "0.0 -0.0 1.5 -2.5 0.1 1e10 1e-5 123456.789 5e-324 1e39 Float::NAN -Float::INFINITY".split()
TEXTS = ['""', '"a"', '"12"', '"0x1f"', '"héllo"', r'"a b\n"', r'"\xFF\0z".b', '"0110af"', '"=41 =\\n"', '"x" * 70']


def run_of(rng, pieces, most):
    return "".join(rng.choices(pieces, k=rng.randint(0, most)))


def format_case(rng):
    is_junk = rng.random() < 0.25

    def directive():
        if is_junk:
            return "%" + run_of(rng, [*"-+ #0*.$5%dsy\n", "1$", "*2$", "<a>", "{a}", "{b}", "<", "9" * 11], 4)
        flags, width = run_of(rng, "-+ #0", 2), rng.choice(["", "", "3", "12", "*"])
        return f"%{flags}{width}{rng.choice(['', '', '.', '.0', '.2', '.17'])}{rng.choice('dixXobBfeEgGaAscp')}"

    template = "é".join(directive() for _ in range(rng.randint(1, 2)))
    values = rng.choices([*NUMBERS[:9] * 2, *FLOATS, *TEXTS[:6], "nil", ":b", "2/3r"], k=4)
    values = rng.choice([values] * 7 + [["{a: 1}"]] + [NUMBERS[11:]] * ("*" not in template))
    call = 'format("{}", {})'.format(template.replace("#", r"\#").replace("\n", r"\n"), ", ".join(values))
    # Of two faults in one directive, either may be named.
    return f"begin; {call}; rescue ArgumentError, TypeError, RangeError, KeyError; :refused; end" if is_junk else call


def pack_directive(rng, letters):
    modifier = rng.choice(["_", "!", "<", ">", "<>"]) if rng.random() < 0.1 else ""
    return rng.choice(letters) + modifier + rng.choice(["", "", "*", "*", "0", "1", "2", "5", "9"])


def pack_case(rng):
    kinds = [("cCsSiIlLqQjJnNvVUw", NUMBERS), ("dDfFeEgG", FLOATS), ("aAZbBhHmMu", TEXTS), ("xX@ y", ["nil"])]
    chosen = rng.choices(kinds, [3, 1, 4, 1], k=rng.randint(1, 2))
    values = [rng.choice(pool) for _, pool in chosen] + rng.choices(chosen[-1][1], k=2)
    return f'[{", ".join(values)}].pack("{"".join(pack_directive(rng, letters) for letters, _ in chosen)}")'


def unpack_case(rng):
    data = run_of(rng, [*"aQ=/#4F ", "é", "€", "==", r"\n", r"\0", r"\x80", r"\xFF", r"\xC0", "YWJj"], 12)
    letters = "cCsSiIlLqQjJnNvVUwdfeEgGxX@" + "aAZbBhH" * 2
    template = "".join(pack_directive(rng, letters) for _ in range(rng.randint(1, 3)))
    if rng.random() < 0.1:
        template = pack_directive(rng, "m")
    elif rng.random() < 0.15:
        letter = rng.choice("mMu")
        return f'["{data}" * 9].pack("{pack_directive(rng, letter)}").unpack("{letter}")'
    return f'"{data}".{rng.choice(["unpack", "unpack", "unpack1"])}("{template} ")'


ATOMS = r"a a b b A é É 1 _ - . . \. \n \d \w \W \s \S \h \R \X \u00e9 \x61 \p{L} \p{^Lower} \p{Alpha} { }".split()
ANCHORS = r"^ $ \A \z \Z \b \B".split()
MEMBERS = r"a b a-c A-Z é - ^ \] \d \W \s \n [:upper:] [:^alpha:] [:punct:] [^a] && \p{Lu}".split()
QUANTIFIERS = "* + ? *? +? ?? *+ ++ {2} {1,2} {,2} {2,} {1,2}?".split()
OPENINGS = "( ( ( (?: (?> (?= (?! (?<n> (?i: (?m: (?-i: (?x:".split()


def regexp_source(rng, depth=2):
    """No repeated group can match nothing: there Onigmo's rules are its own."""

    def item():
        roll = rng.random()
        if roll < 0.12:
            return rng.choice(ANCHORS)
        if roll < 0.17:
            return f"(?<{rng.choice('=!')}{rng.choice(ATOMS[:19])})"
        if roll < 0.27 and depth:
            return f"{rng.choice(OPENINGS)}{regexp_source(rng, depth - 1)})"
        if roll < 0.37 and depth:
            atom = f"{rng.choice(OPENINGS[:5])}{rng.choice(ATOMS)}(?:{regexp_source(rng, depth - 1)}))"
        elif roll < 0.52:
            atom = f"[{rng.choice(['', '^'])}{rng.choice(MEMBERS[:5])}{run_of(rng, MEMBERS, 2)}]"
        else:
            atom = rng.choice(ATOMS)
        return atom + (rng.choice(QUANTIFIERS) if rng.random() < 0.4 else "")

    branches = ("".join(item() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2])))
    return "|".join(branches)


def regexp_case(rng):
    source = regexp_source(rng) + rng.choice([""] * 12 + [r"\1", r"\k<n>", r"\Ka"])
    if rng.random() < 0.15:
        source = run_of(rng, [*r"()[]{}\\?*+|^$-,<>=!:#ak1xup", "(?", "é"], 6)
    regexp = "Regexp.new('{}', {})".format(source.replace("\\", "\\\\"), rng.choice([0, 0, 0, 1, 2, 4]))
    subject = run_of(rng, [*"aaabbA1_ -.éÉ", r"\n", r"\r\n"], 10)
    call = rng.choice(["match({})", "match({})", "scan({})", "split({}, -1)", r"gsub({}, '<\0\1>')", "rindex({})"])
    return f'"{subject}".{call.format(regexp)}'


STRING_CALLS = """
    [](I) [](I,I) [](R) [](S) []=(I,S) []=(I,I,S) []=(R,S) []=(S,S) slice!(I) slice!(I,I) slice!(R) insert(I,S)
    byteslice(I) byteslice(I,I) byteslice(R) bytesplice(I,I,S) index(S,I) rindex(S,I) byteindex(S,I) byterindex(S,I)
    include?(S) start_with?(S) end_with?(S,S) partition(S) rpartition(S) delete_prefix!(S) delete_suffix(S)
    strip! lstrip rstrip! chomp! chomp(S) chop! center(I,S) rjust(I,S) upcase! downcase swapcase capitalize! casecmp(S)
    casecmp?(S) tr(S,S) tr_s(S,S) delete(S) squeeze squeeze!(S) count(S,S) succ succ! reverse split split(S)
    split(S,I) split(nil,I) lines lines(S) lines(chomp:true) lines(S,chomp:true) chars length ord sub(S,S) gsub!(S,S)
    scan(S) <=>(S) ==(S) +(S) <<(S) *(I) inspect dump to_sym.inspect valid_encoding? scrub upto(S).first(4)
""".split()


def string_case(rng):
    suffix = rng.choice(["", "", "", ".b"])

    def text(most):
        pieces = [*"aabzZ09 -^.", r"\n", r"\r\n", r"\t", r"\0", r"\\", "a-z", *"é€😀ß" * (rng.random() < 0.5)]
        return f'"{run_of(rng, pieces, most)}"{suffix}'

    def index():
        return str(rng.randint(-5, 9) * rng.choice([1, 1, 1, 5]))

    makers = {"I": index, "S": lambda: text(3), "R": lambda: f"({index()}{rng.choice(['..', '...'])}{index()})"}
    call = "".join(makers[char]() if char in makers else char for char in rng.choice(STRING_CALLS))
    return f"after(+{text(rng.choice([3, 8, 8, 50]))}) {{ |s| s.{call} }}"


INTERPRETER = (sys.executable, "-m", "evilpy", "run")
# Kernels then walk long strings themselves, as they do in machine code.
WITHOUT_LIBRARY_CALLS = (
    *(sys.executable, "-c"),
    "from evilpy.heap import strings; from evilpy.ui.cli import main; strings.is_compiled = lambda: True; main()",
    "run",
)


def disagreements(make_case, ruby, folder, count=CASES, seed=SEED, evilpy=INTERPRETER):
    rng = random.Random(seed)
    cases = [make_case(rng) for _ in range(count)]
    program = folder / "cases.rb"
    program.write_text(PRELUDE + "".join(f"show {{ {case} }}\n" for case in cases), encoding="utf-8")
    expected, actual = (
        subprocess.run([*command, program], capture_output=True, check=True, encoding="utf-8").stdout.split("\n")[:-1]
        for command in ([ruby, "-Eutf-8"], evilpy)
    )
    rows = zip(cases, expected, actual, strict=True)
    return [row for row in rows if row[1] != row[2] and not row[2].startswith("NotImplementedError")]


@pytest.mark.parametrize("make_case", [format_case, pack_case, unpack_case, regexp_case, string_case])
def test_random_input_gets_the_answer_of_ruby(make_case, real_ruby, tmp_path):
    assert disagreements(make_case, real_ruby("4.0"), tmp_path) == []


def test_kernels_give_the_same_answers_on_long_strings(real_ruby, tmp_path):
    assert disagreements(string_case, real_ruby("4.0"), tmp_path, seed=SEED + 1, evilpy=WITHOUT_LIBRARY_CALLS) == []
