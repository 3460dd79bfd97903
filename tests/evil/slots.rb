# Prints the slot of each kind of value, and the buffer that it points to. It runs on CRuby 2.6 and on evilpy alike.
require "fiddle"

class Box
  def initialize(count)
    count.times { |index| instance_variable_set("@v#{index}", index) }
  end
end
Pair, Five = Struct.new(:a, :b), Struct.new(:a, :b, :c, :d, :e)
module Mixin; end
class Mixed; include Mixin; end

def peek(address, size)
  Fiddle::Pointer.new(address)[0, size]
end

def word(object, index)
  peek(Fiddle.dlwrap(object) + 8 * index, 8).unpack1("Q")
end

long = "x" * 60
numbers = Array.new(20) { |index| index }
VALUES = {
  nil: nil, true: true, false: false, fixnum: 42, negative_fixnum: -7, flonum: 2.5, zero: 0.0, operator: :+,
  object: Object.new, one_ivar: Box.new(1), three_ivars: Box.new(3), five_ivars: Box.new(5), frozen: Object.new.freeze,
  empty_string: "".dup, short_string: "abc".dup, longest_embedded: "y" * 23, spilled_string: "z" * 24,
  accented: "é".dup, binary: "\xff".b, interned: "kept".freeze, shared_string: long[10..-1],
  with_ivar: "tag".dup.tap { |text| text.instance_variable_set(:@tag, 1) },
  empty_array: [], embedded_array: [1, nil, true], spilled_array: [1, 2, 3].push(4), shared_array: numbers[2, 10],
  empty_hash: {}, small_hash: {}.tap { |table| table[1] = table[3] = 2 }, default: Hash.new(5),
  large_hash: {}.tap { |table| 20.times { |key| table[key] = key } },
  small_struct: Pair.new(1, 2), large_struct: Five.new(1, 2, 3, 4, 5), range: (1...9).freeze,
  float: 1e300, negative_zero: -0.0, bignum: 2**64 + 5, negative_bignum: -(2**100), long_bignum: 3**200,
  class: Box, module: Mixin, singleton: Object.new.singleton_class
}
GC.start # which moves 2.6's buffers out of its transient heap

addresses = VALUES.map { |name, value| [name, Fiddle.dlwrap(value)] } << [:include_class, word(Mixed, 2)]
addresses.each do |name, address|
  next puts("#{name} #{[address].pack('q').unpack1('H*')}") if address & 7 != 0 || address & ~8 == 0
  slot = peek(address, 40).unpack("Q5")
  buffer = case name
           when :five_ivars, :large_struct then peek(slot[3], 40)
           when :spilled_string, :shared_string then peek(slot[3], slot[2] + 1)
           when :spilled_array, :shared_array then peek(slot[4], slot[2] * 8)
           when :long_bignum then peek(slot[3], slot[2] * 4)
           when :small_hash then peek(slot[2], 48).unpack("Q6").values_at(1, 2, 4, 5).pack("Q*")
           when :large_hash then peek(slot[2], 3) + peek(slot[2] + 16, 8) + peek(slot[2] + 32, 16)
           else ""
           end
  puts "#{name} #{slot.pack('Q5').unpack1('H*')} #{buffer.unpack1('H*')}"
end
