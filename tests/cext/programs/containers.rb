require_relative "../showing"

long = "a string that is too long to fit in its slot"
stringy = Object.new
def stringy.to_str = "converted"
["", "short", "x" * 23, "x" * 24, long, long[4..], "é\0", stringy, 1, nil].each { |text| show { Probe.bytes(text) } }
["héllo", "a\0b", :a].each { |text| show { Probe.c_string(text) } }
show { [Probe.poke(long.dup, "A"), long] }
show { Probe.poke(+"abc", 0xff).then { [it, it.valid_encoding?, it.ascii_only?] } }
show { Probe.poke("abc".freeze, "x") }
show { Probe.cat(+"é", "\xff".b).then { [it, it.valid_encoding?] } }
show { text = +"twice "; 3.times { Probe.cat(text, text) }; text }
show { Probe.append("a".b, "é") }
show { Probe.append("\xff".b, "é") }
show { [Probe.cut(long.dup, 8), long] }
show { [Probe.substr("héllo", 1, 3), Probe.substr("a", 2, 1), Probe.compare("a", "b"), Probe.compare("b", "b")] }
show { [0, 3, 11, 12, 500].map { Probe.fill(it).then { |text| [text.size, text.valid_encoding?, text.squeeze] } } }
show { ["a", "a".b, 1.to_s, :é, /a/, Encoding::UTF_8, 1].map { Probe.encoding_name(it) } }
show { Probe.associate("\xc3\xa9".b, "utf-8") }
show { Probe.associate(+"", "no such") }
show { [Probe.ascii_only(long), Probe.ascii_only(long + "é")] }
["aé€😀", "é".b, "\xc3", "\xed\xa0\x80", "\xc0\x80", "\xf4\x90\x80\x80", "é".dup.force_encoding("US-ASCII")].each do |text|
  show { Probe.code_points(text) }
end
show { [0x41, 0x7ff, 0x800, 0xffff, 0x1f600].map { Probe.character(it) } }
show { ["+", "[]=", "plain", "made at run time #{1}".tap(&:to_sym)].map { Probe.intern(it) } }
[:sym, "é", nil].each { |value| show { Probe.format(value) } }
show { Probe.format(Class.new { def to_s = raise(IOError, "from to_s") }.new) }

numbers = [*1..40]
[[], [1, 2, 3], numbers, numbers[30..], [1, "2"], nil].each { |array| show { Probe.sum(array) } }
show { [Probe.swap_ends([1, 2]), Probe.swap_ends(numbers[30..]), numbers.last(10)] }
show { [0, -1, 2, 3, -4].map { Probe.entry(%i[a b c], it) } }
show { Probe.store([], 4, :x) }
show { Probe.store([], -1, :x) }
show { Probe.cycle([1, 2, 3]) }
show { Probe.cycle([1].freeze) }

show { [Probe.aref(Hash.new { |_, key| key * 2 }, 4), Probe.aref({ [1] => 2 }, [1]), Probe.delete({ a: 1 }, :a)] }
show { Probe.aset({}, +"key", 1).keys[0].frozen? }
show { Probe.aset({}.freeze, 1, 1) }
show { Probe.foreach({ a: 0, b: 2, c: 1, d: 2 }) { |_, answer| answer } }
show { table = { a: 1 }; Probe.foreach(table) { table[:b] = 2 } }
show { table = { a: 1 }; Probe.foreach(table) { break }; table.update(b: 2) }
show { Probe.point }
[1..2, 1...-1, -2.., 3..9, 9..9, 5].each { |span| show { Probe.span(span, 5) } }
show { Probe.tally((1..400).map { (it * 7919 % 101) * (it % 5 == 0 ? -1 : 1) }) }

# The API does not notice what a program redefines.
class Array
  def join(*) = "redefined"
end
class Hash
  def delete(*) = "redefined"
end
class String
  def <=>(*) = "redefined"
end
show { [Probe.join([1, [2]], "-"), Probe.delete({ a: 1 }, :a), Probe.compare("a", "b")] }
