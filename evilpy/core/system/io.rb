# IO, and the methods of Kernel that use the standard streams.

class IO
  include Enumerable
  allocator T_DATA

  def <<(object)
    write(object)
    self
  end

  def printf(*arguments)
    write(Kernel.format(*arguments)) unless arguments.empty?
    nil
  end

  def putc(character)
    write(String === character ? character[0] : (Primitive.to_int(character) & 255).chr)
    character
  end

  def inspect = "#<#{Primitive.class_of(self)}:#{@path}#{" (closed)" if closed?}>"
  def to_io = self
  def path = @path&.dup
  alias to_path path
end

class File < IO; end

module Warning
  def warn(message, category: nil)
    Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(message)} (expected String)") unless String === message
    $stderr.write(message) if !category || Warning[category]
    nil
  end

  def self.categories = %i[deprecated experimental performance strict_unused_block]

  def self.[](category)
    Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(category)} (expected Symbol)") unless Symbol === category
    Primitive.raise(ArgumentError, "unknown category: #{category}") unless categories.include?(category)
    (@enabled ||= {experimental: true}).fetch(category, false)
  end

  def self.[]=(category, enabled)
    self[category]
    @enabled[category] = enabled ? true : false
  end
end

module Kernel
  def display(port = $stdout)
    port.write(self)
    nil
  end

  module_function

  def printf(*arguments)
    (String === arguments[0] ? $stdout : arguments.shift).write(Kernel.format(*arguments)) unless arguments.empty?
    nil
  end

  def putc(character) = $stdout.putc(character)

  # Loading pp replaces this method.
  def pp(*objects)
    Kernel.require "pp"
    Kernel.pp(*objects)
  end

  def warn(*messages, uplevel: nil, category: nil)
    return if nil == $VERBOSE || (messages = messages.flatten).empty? || category && !Warning[category = category.to_sym]
    text = +""
    if uplevel
      place = Kernel.caller_locations(uplevel, 1)&.first
      text << "#{place.path}:#{place.lineno}: " if place
      text << "warning: "
    end
    messages.each { |message| text << (line = Primitive.as_string(message)) << (line.end_with?("\n") ? "" : "\n") }
    return $stderr.write(text) && nil if Primitive.same(self, Warning)
    Warning.method(:warn).arity == 1 ? Warning.warn(text) : Warning.warn(text, category:)
    nil
  end
end
