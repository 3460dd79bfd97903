# The exceptions that come from the operating system.

class SystemCallError < StandardError
  def self.new(*arguments)
    return super unless Primitive.same(self, SystemCallError)
    Primitive.raise(ArgumentError, "wrong number of arguments (given 0, expected 1..3)") if arguments.empty?
    message, number, function = Integer === arguments[0] ? [nil, *arguments] : arguments
    name = Errno && number && Primitive.errno_name(number)
    name ? Errno.const_get(name).new(message, function) : super(message, number)
  end

  def initialize(message = nil, detail = nil)
    number = Primitive.class_of(self).const_get(:Errno) # the module, unless a subclass has its own
    @errno = Integer === number ? number : detail
    text = @errno ? Primitive.errno_message(@errno) : "unknown error"
    text += " @ #{detail}" if Integer === number && detail && message
    super(message ? "#{text} - #{Primitive.to_str(message)}" : text)
  end

  def errno = @errno
end

class SignalException < Exception
  def initialize(signal, message = nil)
    name = Integer === signal ? Signal.signame(signal) : signal.to_s.delete_prefix("SIG")
    @signo = Signal.list[name] or Primitive.raise(ArgumentError, "unsupported signal 'SIG#{name}'")
    super(message || "SIG#{name}")
  end

  def signo = @signo || Signal.list["INT"]
  def signm = message
end

class Interrupt < SignalException
  def initialize(message = "Interrupt")
    @mesg = message
  end
end
