# The everyday part of the json library.

module JSON
  def self.[](object, options = nil) = String === object ? parse(object, options) : generate(object, options)

  module_function

  def generate(object, options = nil) = Primitive.json_generate(object, State.from_state(options))

  def pretty_generate(object, options = nil)
    return generate(object, options) if State === options
    generate(object, { indent: "  ", space: " ", object_nl: "\n", array_nl: "\n", **options.to_h })
  end

  def dump(object, io = nil)
    text = generate(object, allow_nan: true, max_nesting: false)
    io ? io.tap { io.write(text) } : text
  end

  def parse(source, options = nil) = RubyVM::JSONParsing.parse(source, **options.to_h)
  def parse!(source, options = nil) = parse(source, { max_nesting: false, allow_nan: true, **options.to_h })
  def load_file(path, options = nil) = parse(File.read(path), options)

  def load(source, visitor = nil, options = nil)
    visitor, options = nil, visitor if Hash === visitor
    Primitive.unsupported("JSON.load with a proc") if visitor
    source = source.read if source.respond_to?(:read)
    source.nil? || source == "" ? nil : parse!(source, options)
  end
end

class JSON::JSONError < StandardError; end
class JSON::ParserError < JSON::JSONError; end
class JSON::NestingError < JSON::ParserError; end
class JSON::GeneratorError < JSON::JSONError; end

module RubyVM::JSONParsing
  def self.refuse(options, names) = names.each { |name| Primitive.unsupported("JSON's option #{name}") if options[name] }

  def self.parse(source, max_nesting: 100, allow_nan: false, symbolize_names: false, freeze: false, **options)
    refuse(options, %i[create_additions decimal_class allow_trailing_comma allow_control_characters on_load])
    value = Primitive.json_parse(source, max_nesting || 0, allow_nan, symbolize_names, freeze)
    object_class, array_class = options.values_at(:object_class, :array_class)
    object_class || array_class ? rebuild(value, object_class || Hash, array_class || Array) : value
  end

  def self.rebuild(value, object_class, array_class)
    case value
    when Hash then value.each_with_object(object_class.new) { |(k, v), new| new[k] = rebuild(v, object_class, array_class) }
    when Array then value.each_with_object(array_class.new) { |v, new| new << rebuild(v, object_class, array_class) }
    else value
    end
  end
end

# How to lay the text out, and how deep the generator is. A to_json method gets one, and passes it on.
class JSON::State
  def self.from_state(options) = self === options ? options : new(options)

  def initialize(options = nil)
    options = options.to_h
    RubyVM::JSONParsing.refuse(options, %i[script_safe escape_slash strict])
    layout = %i[indent space space_before object_nl array_nl].map { |name| options[name] || "" }
    @indent, @space, @space_before, @object_nl, @array_nl = layout
    @depth, @max_nesting = options[:depth] || 0, options.fetch(:max_nesting, 100) || 0
    @allow_nan, @ascii_only = options[:allow_nan], options[:ascii_only]
  end

  def depth = @depth
  def indent = @indent
  def max_nesting = @max_nesting
  def generate(object) = Primitive.json_generate(object, self)
  def [](name) = to_h[name.to_sym]

  def to_h
    { indent: @indent, space: @space, space_before: @space_before, object_nl: @object_nl, array_nl: @array_nl,
      depth: @depth, max_nesting: @max_nesting, allow_nan: !!@allow_nan, ascii_only: !!@ascii_only }
  end

  alias to_hash to_h

  private

  def ask(object) = object.to_json(self)
end

module JSON::GeneratorMethods
  def to_json(state = nil, *) = Primitive.json_own_text(self, JSON::State.from_state(state))
end

class Object
  include JSON::GeneratorMethods
end

module Kernel
  private

  def JSON(object, options = nil) = JSON[object, options]
end
