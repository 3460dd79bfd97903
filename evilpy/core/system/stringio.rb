# StringIO.

class StringIO
  include Enumerable
  allocator T_DATA

  def self.open(*arguments, &block) = RubyVM::Files.lend(new(*arguments), &block)

  def initialize(string = +"", mode = nil)
    self.string = string
    flags = RubyVM::Files.flags(mode || (@string.frozen? ? "r" : "r+"))
    Kernel.raise Errno::EACCES if @string.frozen? && flags.anybits?(File::WRONLY | File::RDWR)
    @string.clear if flags.anybits?(File::TRUNC)
    Primitive.open_string(self, flags)
  end

  def string = @string

  def string=(string)
    @string = Primitive.to_str(string)
    @binary = @string.encoding == Encoding::BINARY
    @position = @lineno = 0
  end

  def size = @string.bytesize
  alias length size

  def truncate(length)
    Kernel.raise Errno::EINVAL, "negative length" if length < 0
    @string.replace(@string.byteslice(0, length) + "\0" * [length - size, 0].max)
    0
  end

  Primitive.borrow_methods(self, IO, IO.public_instance_methods(false) - %i[inspect path to_path to_io to_i])
end
