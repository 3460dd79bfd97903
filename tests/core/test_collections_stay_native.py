"""What inner loops ask of the core library is done by Ruby and kernels alone, so machine code never needs Python."""

import sys

import pytest

from evilpy.core.startup import new_machine
from evilpy.core.system.program import run_program
from evilpy.heap.kernel import KERNELS
from evilpy.vm.builtins import Builtin

# The native tier has its own form of these.
INTRINSICS = {"keep", "copy", "zero", "same_bytes", "encode_flonum", "decode_flonum"}
INTRINSICS |= {"is_block_given", "new", "send", "proc_call"}

SET_UP = """
Point = Struct.new(:x, :y)
Pair = Data.define(:left, :right)
class Cell
  attr_reader :n
  def initialize(n) = @n = n
  def hash = n
  def eql?(other) = n == other.n
end
NUMBERS = Array.new(100) { |i| i * 37 % 100 }
ELEMENTS = [NUMBERS, NUMBERS.map { _1 + 0.5 }, NUMBERS.map(&:to_s), NUMBERS.map { :"name#{_1}" }]
KEYS = [1, 2.5, 1e300, "three", :four, [5, 6], [[7], [8]], Object.new, Cell.new(9), Point.new(1, 2), Pair.new(1, 2)]
Set
"""

LOOPS = [
    "a = NUMBERS.dup; a.push(1, 2); a << 3; a.pop; a.shift; a.unshift(4); a[0] = a[-1]; a.first; a.last(2)",
    "Array.new(9, 0).fill(1) + Array.new(9) { _1 }.fill(2, 3, 4); NUMBERS[1..5]; NUMBERS[2, 9]",
    "a = NUMBERS.dup; a.insert(2, 0); a.delete_at(1); a.delete(37); a.concat(NUMBERS); a.rotate!; a.reverse; a.clear",
    "ELEMENTS.each { |a| a.include?(a[9]); a.index(a[9]); a.count(a[9]); a == a.dup; a.uniq; a - a }",
    "ELEMENTS.each { |a| a.min; a.max; a.minmax; a.min_by { _1 }; a.max_by { _1 } }",
    "ELEMENTS.each { |a| a.sort; a.dup.sort!; a.sort { _2 <=> _1 }; a.sort_by { _1 }; a.sort_by { [0, _1] } }",
    "ELEMENTS.first(2).each { |a| a.sum; a.sum { _1 }; a.inject { _1 + _2 } }; NUMBERS.inject(:+)",
    "NUMBERS.join(','); ELEMENTS[2].join; ELEMENTS[3].join(' ')",
    "NUMBERS.each {}; NUMBERS.each_index {}; NUMBERS.each_with_index {}; NUMBERS.reverse_each {}",
    "NUMBERS.each_slice(3) {}; NUMBERS.each_cons(2) {}; NUMBERS.each_with_object([]) {}",
    "NUMBERS.map { _1 }.select { _1 }.reject { !_1 }.flat_map { [_1] }.filter_map { _1 }.zip(NUMBERS).transpose",
    "[NUMBERS, [[1]]].flatten; [*nil]; Enumerator.new { _1 << 1 }.first; NUMBERS.max_by(3) { _1 }",
    "NUMBERS.all? { _1 }; NUMBERS.any? { !_1 }; NUMBERS.find { _1 > 90 }; NUMBERS.partition { _1 > 9 }",
    "NUMBERS.each_with_index.map { _2 }; NUMBERS.map.with_index(1) { _2 }; NUMBERS.each_slice(2).map { _1 }",
    "h = {}; KEYS.each { |k| h[k] = 1; h[k]; h.fetch(k); h.key?(k) }; KEYS.each { |k| h.delete(k); h.fetch(k, 0) }",
    "h = Hash.new(0); 2.times { h[Cell.new(1)] += 1; h[Point.new(1, 2)] += 1 }",
    "h = Hash.new(0); NUMBERS.each { h[_1] += 1 }; h.each { _2 }; h.map { _2 }; h.keys; h.values; h.any? { _2 }",
    "h = {a: 1, b: 2}; h.merge(h).select { _2 }.transform_values { _1 }.sort_by { _2 }; h.dup.shift; h.first",
    "LISTS.clear; NUMBERS.each { LISTS[_1 % 7] << _1 }",
    "ELEMENTS.each { |a| a.tally; a.group_by { _1 } }",
    "r = (1..20); r.each {}; r.step(3) {}; r.include?(4); r === 4; r.inject(0) { _1 + _2 }; r.map { _1 }; r.to_a",
    "(1..20).sum; (1..20).sum { _1 }; (1...20).size; (1..).each { break }; (0.0..1.0).include?(0.5)",
    "point = Point.new(1, 2); point.x += point.y; point == Point.new(3, 2); point[:x]",
    "Pair.new(left: 1, right: 2).left; Pair.new(1, 2) == Pair.new(1, 2)",
    "s = Set.new; KEYS.each { s << _1; s.add?(_1); s.include?(_1) }; s.each {}; KEYS.each { s.delete(_1) }",
    "[7, -2.5].each { |x| [3, 1.5].each { |y| "
    "%i[+ - * / % < <= > >= == <=> divmod fdiv div].each { x.send(_1, y) } } }",
    "[7, 2.5].each { |x| x.abs; -x; x.to_f; x.to_i; x.floor; x.ceil; x.round; x.truncate; x**2; x**0.5; x.hash }",
    "[7, 2.5].each { |x| x.zero?; x.positive?; x.clamp(1, 5); x.clamp(1..5); x.between?(1, 5); x.eql?(x); Float(x) }",
    "7 & 3 | 8 ^ 5; ~7 << 3 >> 1; 7[1]; 7.even?; 7.odd?; 7.bit_length; 7.pow(9, 11); 12.gcd(9); 4.lcm(6); 7.pred",
    "(-75).to_s; 75.to_s(2); 65.chr; 200.chr; 75.digits; Integer.sqrt(75); Integer(7); 2.675.round(2); 2.5.nan?",
    "3.times {}; 1.upto(3) {}; 3.downto(1) {}; 1.step(9, 2) {}; 9.step(1, -2) {}; 0.0.step(1.0, 0.25) {}",
    "%i[sqrt cbrt sin cos tan asin acos atan tanh exp log log2 log10 erf].each { Math.send(_1, 0.5) }",
    "Math.log(8, 2); Math.hypot(3, 4); Math.atan2(1, 2); Math.sqrt(2)",
    "rand; rand(6); rand(1..6); Random.rand(2.5); (@random ||= Random.new(1)).rand(100); @random.rand",
    "o = Cell.new(1); o.is_a?(Cell); Cell === o; o === o; o.nil?; o.equal?(o); o.class; "
    "o != 1; !o; o.instance_of?(Cell)",
    "o = Object.new; o.hash; o.dup; o.clone; o.tap {}; o.then {}; o.freeze.frozen?; o.object_id; o.itself",
    "loop { break }; block_given?; proc { 1 }.call; lambda { 1 }.call; Rational(1, 3) + Rational(1, 2)",
]


@pytest.fixture(scope="module")
def run():
    vm = new_machine()

    def run_source(source):
        assert run_program(vm, source.encode(), "loop.rb", [], []) == 0

    run_source(SET_UP + "LISTS = Hash.new { |hash, key| hash[key] = [] }")
    return run_source


def python_needed(run, body):
    """The builtins that are not kernels, and the plain functions that kernels call, once the code has warmed up."""
    run(f"def body = ({body})\nbody")
    kernels = {function.__code__ for function in KERNELS}
    needed = set()

    def watch(frame, event, argument):
        if event == "call" and frame.f_code not in kernels:
            caller = frame.f_back
            is_builtin = (
                caller.f_code is Builtin.call.__code__ and caller.f_locals["self"].function.__code__ is frame.f_code
            )
            if is_builtin or caller.f_code in kernels:
                needed.add(frame.f_code.co_name)

    sys.setprofile(watch)
    try:
        run("body")
    finally:
        sys.setprofile(None)
    return needed - INTRINSICS


@pytest.fixture(scope="module")
def overhead(run):
    """What running any program at all needs."""
    return python_needed(run, "nil")


@pytest.mark.parametrize("body", LOOPS)
def test_needs_no_python(run, overhead, body):
    assert python_needed(run, body) - overhead == set()


def test_a_method_that_needs_python_is_noticed(run, overhead):
    assert "rehash" in python_needed(run, "{a: 1}.rehash") - overhead
