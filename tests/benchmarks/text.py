"""Times String and Regexp work at one size and at ten times that size, beside CRuby.

python tests/benchmarks/text.py RUBY [--size 10000] [--no-jit]
"""

import argparse
import subprocess
import sys

JOBS = {
    "append": 's = +""; n.times { s << "héllo" }',
    "interpolate": 'n.times { |i| "#{i}: #{WORD}" }',
    "index, ASCII": "s = 'a' * n; n.times { |i| s[i] }",
    "index, UTF-8": "s = 'é' * (n / 10); (n / 10).times { |i| s[i] }",
    "each_char": "('é' * n).each_char { |char| char.ord }",
    "slice! the front": "s = 'ab' * n; s.slice!(0, 2) until s.empty?",
    "split": "text.split",
    "lines": "text.lines",
    "upcase, reverse": "n.times { WORD.upcase.reverse }",
    "format": "n.times { |i| format('%5d %s %.2f', i, WORD, 0.5) }",
    "tr, count": "n.times { WORD.tr('a-y', 'b-z').count('a-m') }",
    "match?": r"n.times { WORD.match?(/\A\w+\z/) }",
    "=~ and $1": r"n.times { WORD =~ /(l+)/ && $1 }",
    "gsub": r"text.gsub(/(\w+)/, '<\1>')",
    "gsub, block": r"text.gsub(/\w+/) { |word| word.size }",
    "scan": r"text.scan(/\w+/)",
    "StringScanner": r"s = StringScanner.new(text); s.scan(/\w+/) || s.getch until s.eos?",
    "JSON": "JSON.parse(Array.new(n / 5) { |i| { id: i, name: WORD } }.to_json)",
}
HARNESS = """
require "json"
require "strscan"
WORD = "hello"
def time(size)
  seconds = [10, size, size * 10].map do |n|
    text = "héllo you\\n" * (n / 3)
    began = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
    yield n, text
    Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - began
  end
  puts seconds.drop(1).join(" ")
end
"""


def measure(command, size):
    program = HARNESS + "".join(f"time({size}) {{ |n, text| {job} }}\n" for job in JOBS.values())
    lines = subprocess.run([*command, "-e", program], capture_output=True, text=True, check=True).stdout.splitlines()
    return [[float(seconds) * 1000 for seconds in line.split()] for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ruby")
    parser.add_argument("--size", type=int, default=10_000)
    options, passed_on = parser.parse_known_args()
    ours = measure([sys.executable, "-m", "evilpy", "run", *passed_on], options.size)
    theirs = measure([options.ruby, "-Eutf-8"], options.size)
    print(f"{'CPU ms':18}{'evilpy':>10}{'at 10x':>10}{'growth':>8}{'CRuby':>10}{'at 10x':>10}{'growth':>8}")
    for name, *pairs in zip(JOBS, ours, theirs, strict=True):
        print(f"{name:18}" + "".join(f"{small:10.1f}{large:10.1f}{large / small:8.1f}" for small, large in pairs))


if __name__ == "__main__":
    main()
