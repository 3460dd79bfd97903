# pp. An object's pretty_print describes it as text, breaks and groups. A group goes on one line if it fits, and
# otherwise each of its own breaks starts a new line.

class PrettyPrint
  def self.format(output = +"", width = 79)
    printer = new(output, width)
    yield printer
    printer.flush
    output
  end

  def initialize(output = +"", width = 79)
    @output = output
    @width = width
    @indent = 0
    @pieces = [] # a String, :open, :close, or a break as [separator, indent]
  end

  attr_reader :output, :indent

  def maxwidth = @width
  def text(string, width = nil) = @pieces << string.to_s
  def breakable(separator = " ", width = nil) = @pieces << [separator, @indent]
  def fill_breakable(separator = " ", width = nil) = group { breakable(separator) }

  def group(indent = 0, opening = "", closing = "", *)
    text opening
    @pieces << :open
    nest(indent) { yield }
    @pieces << :close
    text closing
  end

  def nest(indent)
    @indent += indent
    yield
  ensure
    @indent -= indent
  end

  def flush
    text = +""
    column = 0
    flat = [fits?(0, @width)]
    @pieces.each_with_index do |piece, index|
      if :open == piece
        flat << (flat[-1] || fits?(index + 1, @width - column))
      elsif :close == piece
        flat.pop
      elsif String === piece || flat[-1]
        text << (piece = String === piece ? piece : piece[0])
        column += piece.size
      else
        text << "\n" << " " * (column = piece[1])
      end
    end
    @pieces = []
    @output << text
  end

  private

  # Whether the rest of a group, and what follows it up to the next break, takes no more than this room.
  def fits?(index, room)
    depth = 1
    while room >= 0 && (piece = @pieces[index])
      case piece
      when String then room -= piece.size
      when :open then depth += 1 if depth > 0
      when :close then depth -= 1 if depth > 0
      else depth > 0 ? room -= piece[0].size : break
      end
      index += 1
    end
    room >= 0
  end
end

class PP < PrettyPrint
  def self.width_for(output) = (ENV["COLUMNS"].to_i.nonzero? || 80) - 1
  def self.pp(object, output = $stdout, width = width_for(output)) = format(output, width) { it.pp(object) } << "\n"
  def self.singleline_pp(object, output = $stdout) = format(output, Float::INFINITY) { it.pp(object) }

  def pp(object)
    return text object.inspect if Numeric === object || Symbol === object || !(Kernel === object)
    return group { object.pretty_print_cycle(self) } if enclosing.key?(object)
    enclosing[object] = true
    group { object.pretty_print(self) }
    enclosing.delete(object)
  end

  def comma_breakable
    text ","
    breakable
  end

  def seplist(list, separator = nil, method = :each)
    first = true
    list.__send__(method) do |*values|
      separator ? separator.call : comma_breakable unless first
      first = false
      yield(*values)
    end
  end

  def object_group(object, &block) = group(1, "#<#{object.class.name}", ">", &block)
  def object_address_group(object, &block) = group(1, Kernel.instance_method(:to_s).bind_call(object).chop, ">", &block)

  def pp_object(object)
    object_address_group(object) do
      pp_fields(object.pretty_print_instance_variables) { |name| object.instance_variable_get(name) }
    end
  end

  def pp_hash(hash) = group(1, "{", "}") { seplist(hash, nil, :each_pair) { |key, value| group { pp_hash_pair(key, value) } } }

  def pp_hash_pair(key, value)
    return pp_after({key => 0}.inspect[1...-3], " ", value) if Symbol === key
    pp key
    pp_after(" =>", " ", value)
  end

  def pp_fields(names)
    seplist(names, -> { text "," }) do |name|
      breakable
      pp_after("#{name}=", "", yield(name))
    end
  end

  private

  def enclosing = @enclosing ||= {}.compare_by_identity

  def pp_after(label, separator, value)
    text label
    group(1) do
      breakable separator
      pp value
    end
  end
end

module PP::ObjectMixin
  def pretty_print(printer)
    has_own_inspect = Kernel.instance_method(:method).bind_call(self, :inspect).owner != Kernel
    has_own_inspect ? printer.text(inspect) : printer.pp_object(self)
  end

  def pretty_print_cycle(printer)
    printer.object_address_group(self) do
      printer.breakable
      printer.text "..."
    end
  end

  def pretty_print_instance_variables = (instance_variables & (instance_variables_to_inspect || instance_variables)).sort
  def pretty_print_inspect = PP.singleline_pp(self, +"")
end

class Object
  include PP::ObjectMixin
end

module Kernel
  def pretty_inspect = PP.pp(self, +"")

  module_function

  def pp(*objects)
    objects.each { PP.pp(it) }
    objects.size > 1 ? objects : objects[0]
  end
end

class Array
  def pretty_print(printer) = printer.group(1, "[", "]") { printer.seplist(self) { |element| printer.pp element } }
  def pretty_print_cycle(printer) = printer.text(empty? ? "[]" : "[...]")
end

class Hash
  def pretty_print(printer) = printer.pp_hash(self)
  def pretty_print_cycle(printer) = printer.text(empty? ? "{}" : "{...}")
end

class Set
  def pretty_print(printer) = printer.group(1, "#{self.class}[", "]") { printer.seplist(self) { printer.pp it } }
end

class String
  def pretty_print(printer)
    pieces = lines
    return printer.text(inspect) if pieces.size < 2
    printer.seplist(pieces, -> { printer.text(" +") && printer.breakable }) { |line| printer.pp line }
  end
end

class Struct
  def pretty_print(printer)
    printer.group(1, "#<struct #{self.class.name}", ">") { printer.pp_fields(members) { self[it] } }
  end

  def pretty_print_cycle(printer) = printer.text("#<struct #{self.class.name}:...>")
end

class Data
  def pretty_print(printer)
    values = to_h
    printer.group(1, ["#<data", *self.class.name].join(" "), ">") { printer.pp_fields(members) { values[it] } }
  end

  def pretty_print_cycle(printer) = printer.text("#<data #{self.class.name}:...>")
end
