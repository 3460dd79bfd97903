# Fiddle's pointers and Importer's structs, on memory of their own and on slots.
require 'fiddle'
require 'fiddle/import'

block = Fiddle::Pointer.malloc(32)
block[0, 6] = "hello\0"
block[1] = 0xe9
p block.size, block[1], block[0, 3], block.to_s, block.to_s(2), (block + 2).to_s, (block + 2).size
p (block + 8 - 8) == block, block <=> block + 1, block.null?, Fiddle::NULL.null?, block.ref.ptr == block
block[8, 4] = block.to_i + 2
GC.start
p block[8, 4], block.to_str.size
text = "bytes of a string".dup
Fiddle::Pointer[text][0] = "B".ord
p text, Fiddle::Pointer[text].size, Fiddle::Pointer.new(Fiddle.dlwrap(text)).to_value.equal?(text)
p Fiddle.dlunwrap(Fiddle.dlwrap(-5)), Fiddle.dlunwrap(Fiddle.dlwrap(:name)), Fiddle.dlunwrap(Fiddle.dlwrap(1.5))
p Fiddle::SIZEOF_VOIDP, Fiddle::SIZEOF_INT, Fiddle::TYPE_VOIDP, Fiddle::TYPE_SIZE_T, Fiddle::TYPE_DOUBLE
begin
  Fiddle::NULL[0]
rescue Fiddle::DLError => error
  puts error.message
end

module C
  extend Fiddle::Importer
  dlload Fiddle::Handle::DEFAULT
  typealias "VALUE", "unsigned long"
  typealias "ID", "VALUE"
  Mixed = struct ["char tag", "int count", "unsigned short bits[3]", "double ratio", "char *name", "ID id"]
  Either = union ["int number", "unsigned char bytes[8]"]
  Slot = struct "VALUE flags, VALUE klass, VALUE items[3]"
end
p [C::Mixed.size, C::Either.size, C::Slot.size], ["char", "long long", "size_t", "void *"].map { |type| C.sizeof(type) }

mixed = C::Mixed.malloc
mixed.tag, mixed.count, mixed.bits, mixed.ratio, mixed.name, mixed.id = -1, 70_000, [1, 2, 65_535], 0.5, block, 2**63
p mixed.tag, mixed.count, mixed.bits, mixed.ratio, mixed.name.to_s(1), mixed.id, Fiddle::Pointer.new(mixed.to_i)[4, 4]
either = C::Either.malloc
either.bytes = [1, 2, 0, 0, 9, 9, 9, 9]
p either.number

list = [1, 2, 3]
slot = C::Slot.new(Fiddle.dlwrap(list))
slot.items = slot.items.reverse
p list, slot.to_i == Fiddle.dlwrap(list), Fixnum
begin
  C.struct ["mystery value"]
rescue Fiddle::DLError => error
  puts error.message
end
