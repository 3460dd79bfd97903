# Exceptions. An exception keeps the record of its raise in bt_locations, and makes bt from it when asked.

module Kernel
  module_function

  def caller(start = 1, length = nil)
    RubyVM::Backtraces.part(Primitive.backtrace_lines(Primitive.backtrace_record), start, length)
  end

  def caller_locations(start = 1, length = nil)
    RubyVM::Backtraces.part(Primitive.backtrace_locations(Primitive.backtrace_record), start, length)
  end
end

module RubyVM::Backtraces
  def self.part(levels, start, length)
    return levels[start] if Range === start && nil == length
    start = Primitive.to_long(start)
    length = nil == length ? levels.size : Primitive.to_long(length)
    Primitive.raise(ArgumentError, "negative level (#{start})") if start < 0
    Primitive.raise(ArgumentError, "negative size (#{length})") if length < 0
    levels[start, length]
  end
end

class Exception
  def self.to_tty? = Primitive.same($stderr, STDERR) && STDERR.tty?

  def initialize(message = nil, *)
    @mesg = message
    @bt = nil
  end

  def exception(message = self)
    return self if Primitive.same(message, self)
    copy = clone(freeze: false)
    Primitive.set_exception_message(copy, message)
    copy
  end

  def to_s = nil == @mesg ? Primitive.name_of_class(self) : Primitive.as_string(@mesg)
  def message = Primitive.as_string(to_s)
  def cause = @cause

  def inspect
    name = Primitive.name_of_class(self)
    text = Primitive.as_string(self)
    return name if text.empty?
    text.include?("\n") ? "#<#{name}:#{text.inspect}>" : "#<#{name}: #{text}>"
  end

  def ==(other)
    return true if Primitive.same(self, other)
    Primitive.same(Primitive.class_of(self), Primitive.class_of(other)) &&
      message == other.message && backtrace == other.backtrace
  end

  def backtrace = Primitive.exception_backtrace(self)
  def backtrace_locations = Primitive.exception_locations(self)

  def set_backtrace(backtrace)
    lines = String === backtrace ? [backtrace] : backtrace
    if Array === lines && lines.all?(String) || nil == lines
      @bt = lines
    elsif Array === lines && lines.all?(Thread::Backtrace::Location)
      @locations = lines
      @bt = lines.map(&:to_s)
    else
      Primitive.raise(TypeError, "backtrace must be an Array of String or an Array of Thread::Backtrace::Location")
    end
    @bt_is_set = true
    @locations ? backtrace : lines
  end

  def detailed_message(highlight: false, **)
    Primitive.decorated_message(self, Primitive.check_str(message), highlight)
  end

  def full_message(highlight: nil, order: nil, **options)
    highlight = Exception.to_tty? if nil == highlight
    Primitive.full_message(self, order, {**options, highlight: highlight})
  end
end

class NameError
  def initialize(message = nil, name = nil, receiver: Primitive.undefined)
    super(message)
    @name = name
    @recv = receiver unless Primitive.is_undefined(receiver)
  end

  def name = @name
  def receiver = Primitive.required_field(self, :recv, "no receiver is available")
end

class NoMethodError
  def initialize(message = nil, name = nil, args = nil, private_call = false, **options)
    super(message, name, **options)
    @args = args
    @private_call = private_call
  end

  def args = @args
  def private_call? = @private_call ? true : false
end

class FrozenError
  def initialize(message = nil, receiver: Primitive.undefined)
    super(message)
    @recv = receiver unless Primitive.is_undefined(receiver)
  end

  def receiver = Primitive.required_field(self, :recv, "no receiver is available")
end

class KeyError
  def initialize(message = nil, receiver: Primitive.undefined, key: Primitive.undefined)
    super(message)
    @recv = receiver unless Primitive.is_undefined(receiver)
    @key = key unless Primitive.is_undefined(key)
  end

  def receiver = Primitive.required_field(self, :recv, "no receiver is available")
  def key = Primitive.required_field(self, :key, "no key is available")
end

class NoMatchingPatternKeyError
  def initialize(message = nil, key: Primitive.undefined, matchee: Primitive.undefined)
    super(message)
    @key = key unless Primitive.is_undefined(key)
    @matchee = matchee unless Primitive.is_undefined(matchee)
  end

  def key = Primitive.required_field(self, :key, "no key is available")
  def matchee = Primitive.required_field(self, :matchee, "no matchee is available")
end

class SystemExit
  def initialize(*arguments)
    first = arguments[0]
    given = true == first || false == first || Integer === first
    arguments.shift if given
    @status = Integer === first ? first : false == first ? 1 : 0
    super(*arguments)
  end

  def status = @status
  def success? = nil == @status || @status == 0
end

class StopIteration
  def result = @result
end

class LocalJumpError
  def reason = @reason
  def exit_value = @exit_value
end

class UncaughtThrowError
  def tag = @tag
  def value = @value
end

class LoadError
  def path = @path
end

class SyntaxError
  def initialize(message = "compile error") = super
  def path = @path
end
