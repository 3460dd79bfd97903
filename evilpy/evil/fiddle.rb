# Fiddle's pointers, over the VM's heap. There are no host libraries behind it, so it calls no C functions.

module Fiddle
  TYPE_VOID, TYPE_VOIDP, TYPE_CHAR, TYPE_SHORT, TYPE_INT, TYPE_LONG, TYPE_LONG_LONG, TYPE_FLOAT, TYPE_DOUBLE = *0..8
  TYPE_SIZE_T = TYPE_UINTPTR_T = -(TYPE_SSIZE_T = TYPE_INTPTR_T = TYPE_PTRDIFF_T = 5)
  SIZEOF_CHAR, SIZEOF_SHORT, SIZEOF_INT, SIZEOF_FLOAT = 1, 2, 4, 4
  SIZEOF_VOIDP = SIZEOF_LONG = SIZEOF_LONG_LONG = SIZEOF_DOUBLE = SIZEOF_SIZE_T = SIZEOF_SSIZE_T = 8
  SIZEOF_INTPTR_T = SIZEOF_UINTPTR_T = SIZEOF_PTRDIFF_T = 8
  Qfalse, Qnil, Qtrue, Qundef = 0x00, 0x08, 0x14, 0x34
  RUBY_FREE = 0
  NULL = Pointer.new(0).freeze
  DLError = Class.new(Error)

  def self.dlopen(library) = Handle.new(library)

  def self.malloc(size)
    block = Pointer.malloc(size)
    (@blocks ||= {})[block.to_i] = block
    block.to_i
  end

  def self.free(address)
    @blocks&.delete(Integer(address))
    nil
  end
end

class Fiddle::Error < StandardError; end

# The process itself is the only library, and it has no symbols.
class Fiddle::Handle
  DEFAULT = NEXT = new

  def initialize(library = nil, flags = nil)
    Primitive.unsupported("loading a C library with Fiddle") if library
  end

  def sym(name) = Primitive.unsupported("looking up the C symbol #{name} with Fiddle")
  def close = 0

  alias [] sym
end

class Fiddle::Function
  def initialize(*, **) = Primitive.unsupported("calling a C function with Fiddle")
end

class Fiddle::Closure
  def initialize(*, **) = Primitive.unsupported("Fiddle::Closure")
end

class Fiddle::Pointer
  # The collector frees the memory once no pointer that was made from this one is left.
  def self.malloc(size, free = nil)
    pointer = Fiddle::Pointer.to_ptr(Primitive.zeroed_buffer(size))
    pointer.size = size
    block_given? ? yield(pointer) : pointer
  end

  def self.to_ptr(object)
    return new(Primitive.bytes_address(object), object.bytesize).__send__(:keep, object) if String === object
    return new(Integer(object)) unless object.respond_to?(:to_ptr)
    pointer = object.to_ptr
    Fiddle::Pointer === pointer ? pointer : raise(Fiddle::DLError, "to_ptr returned non-Fiddle::Pointer object")
  end

  def self.[](object) = to_ptr(object)
  def self.read(address, size) = Primitive.peek(Integer(address), size)

  def self.write(address, string)
    Primitive.poke(Integer(address), string, "Fiddle::Pointer.write")
    string
  end

  def initialize(address = 0, size = 0, free = nil)
    @address, @size, @free = Integer(address), Primitive.to_int(size), free
  end

  def size=(size)
    @size = Primitive.to_int(size)
  end

  def free=(function)
    @free = function
  end

  def size = @size
  def free = @free
  def to_i = @address
  def to_ptr = self
  def null? = @address == 0
  def to_value = Fiddle.dlunwrap(@address)
  def +(distance) = Fiddle::Pointer.new(@address + Integer(distance), @size - Integer(distance)).keep(@owner)
  def -(distance) = self + -Integer(distance)
  def ptr = Fiddle::Pointer.new(self[0, 8].unpack1("q"))
  def ==(other) = Fiddle::Pointer === other && @address == other.to_i
  def <=>(other) = Fiddle::Pointer === other ? @address <=> other.to_i : nil
  def hash = @address.hash
  def to_s(size = nil) = size ? self[0, size] : Primitive.peek_to_nul(at(0))
  def to_str(size = @size) = self[0, size]
  def ref = Fiddle::Pointer.to_ptr([@address].pack("q"))

  def inspect
    words = [Fiddle.dlwrap(self), @address % 2**64, 0].map { |word| format("0x%016x", word) }
    "#<#{self.class}:#{words[0]} ptr=#{words[1]} size=#{@size} free=#{words[2]}>"
  end

  def [](offset, size = nil)
    size ? Primitive.peek(at(offset), size) : Primitive.peek(at(offset), 1).unpack1("c")
  end

  # Given a size, the source is a String, or the address of the bytes.
  def []=(offset, size = nil, source)
    if size.nil?
      data = [Primitive.to_int(source)].pack("c")
    elsif String === source
      data = (source.b << 0).byteslice(0, size)
      raise ArgumentError, "the string has #{source.bytesize} bytes, not #{size}" unless data&.bytesize == size
    else
      data = Primitive.peek(Integer(source), size)
    end
    Primitive.poke(at(offset), data, "Fiddle::Pointer#[]=")
    source
  end

  alias to_int to_i
  alias eql? ==
  alias +@ ptr
  alias -@ ref

  protected

  def keep(owner)
    @owner = owner
    self
  end

  private

  def at(offset)
    raise Fiddle::DLError, "NULL pointer dereference" if null?
    @address + Primitive.to_int(offset)
  end
end
