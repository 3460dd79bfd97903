# Fiddle::Importer: structs and unions from C declarations.

# A member's type is the directive that packs it.
module Fiddle::CParser
  POINTER = "j"
  INTEGERS = { "char" => "c", "short" => "s", "int" => "i", "long" => "q", "long long" => "q" }.freeze
  NAMED = {
    "float" => "f", "double" => "d", "size_t" => "Q", "ssize_t" => "q", "ptrdiff_t" => "q", "intptr_t" => "q",
    "uintptr_t" => "Q", "int8_t" => "c", "uint8_t" => "C", "int16_t" => "s", "uint16_t" => "S", "int32_t" => "i",
    "uint32_t" => "I", "int64_t" => "q", "uint64_t" => "Q"
  }.freeze

  def self.size_of(type) = String === type ? [0].pack(type).bytesize : type.size
  def self.alignment_of(type) = String === type ? size_of(type) : type.alignment

  def self.type_of(text, aliases, depth = 0)
    return POINTER if text.match?(/[*\[]/)
    words = text.split - %w[const volatile signed]
    name = (words - ["unsigned"]).join(" ").sub(/(?<=short|long) int\z/, "")
    if (integer = INTEGERS[name.empty? && !text.strip.empty? ? "int" : name])
      return words.include?("unsigned") ? integer.upcase : integer
    end
    return type_of(aliases[name], aliases, depth + 1) if aliases.key?(name) && depth <= aliases.size
    NAMED[name] or raise Fiddle::DLError, "unknown type: #{text.strip}"
  end

  # Each member's name, type and count. A Hash declares structs inside this one.
  def self.members_of(signature, aliases)
    signature = signature.split(",") if String === signature
    (Hash === signature ? [signature] : signature).flat_map do |declaration|
      next [member_of(declaration, aliases)] unless Hash === declaration
      declaration.map do |name, inner|
        name, _, count = member_of("char #{name}", aliases)
        [name, Class === inner ? inner : Fiddle::CStruct.declare(members_of(inner, aliases)), count]
      end
    end
  end

  def self.member_of(declaration, aliases)
    match = /\A\s*(.*[\s*])(\w+)\s*(?:\[\s*(\d+)\s*\])?\s*;?\s*\z/m.match(declaration)
    raise Fiddle::DLError, "can't parse the struct member: #{declaration}" unless match
    [match[2], type_of(match[1], aliases), match[3]&.to_i]
  end
end

class Fiddle::CStruct
  def self.declare(members)
    layout, size = {}, 0
    alignment = members.map { |_, type| Fiddle::CParser.alignment_of(type) }.max || 1
    members.each do |name, type, count|
      offset = self <= Fiddle::CUnion ? 0 : size + -size % Fiddle::CParser.alignment_of(type)
      layout[name] = [offset, type, count]
      size = [size, offset + Fiddle::CParser.size_of(type) * (count || 1)].max
    end
    size += -size % alignment
    Class.new(self) do
      { layout:, size:, alignment: }.each { |name, value| define_singleton_method(name) { value } }
      layout.each_key do |name|
        define_method(name) { self[name] }
        define_method("#{name}=") { |value| self[name] = value }
      end
    end
  end

  def self.members = layout.keys
  def self.offsetof(name) = member(name)[0]
  def self.member(name) = layout[name.to_s] || raise(ArgumentError, "no such member: #{name}")

  def self.malloc(free = nil)
    struct = new(Fiddle::Pointer.malloc(size))
    block_given? ? yield(struct) : struct
  end

  def initialize(address, free = nil)
    @pointer = Fiddle::Pointer.to_ptr(address) + 0
    @pointer.size = Primitive.class_of(self).size
  end

  def to_ptr = @pointer
  def to_i = @pointer.to_i
  def to_h = Primitive.class_of(self).members.to_h { |name| [name, self[name]] }

  def [](name, size = nil)
    return @pointer[name, size] if Integer === name
    offset, type, count = Primitive.class_of(self).member(name)
    width = Fiddle::CParser.size_of(type)
    values = Array.new(count || 1) do |index|
      next type.new(@pointer + offset + index * width) unless String === type
      value = @pointer[offset + index * width, width].unpack1(type)
      type == Fiddle::CParser::POINTER ? Fiddle::Pointer.new(value) : value
    end
    count ? values : values[0]
  end

  def []=(name, size = nil, value)
    return @pointer[name, size] = value if Integer === name
    offset, type, count = Primitive.class_of(self).member(name)
    values = count ? value.to_a : [value]
    raise ArgumentError, "#{name} has #{count} elements, not #{values.size}" if count && values.size != count
    data = values.map { |each| __packed(type, each) }.join
    Primitive.poke(@pointer.to_i + offset, data, "#{name}=")
    value
  end

  private

  def __packed(type, value)
    return value.to_ptr[0, type.size] unless String === type
    [type == Fiddle::CParser::POINTER ? Fiddle::Pointer.to_ptr(value || 0).to_i : value].pack(type)
  end
end

class Fiddle::CUnion < Fiddle::CStruct; end

module Fiddle::Importer
  def dlload(*libraries)
    libraries.each { |library| Fiddle::Handle.new(library) if String === library }
    nil
  end

  def typealias(name, original) = type_alias[name] = original
  def struct(signature) = Fiddle::CStruct.declare(Fiddle::CParser.members_of(signature, type_alias))
  def union(signature) = Fiddle::CUnion.declare(Fiddle::CParser.members_of(signature, type_alias))
  def extern(signature, *) = Fiddle::Function.new(signature)
  def bind(signature, *) = Fiddle::Closure.new(signature)

  def sizeof(type)
    return Fiddle::CParser.size_of(Fiddle::CParser.type_of(type, type_alias)) if String === type
    Class === type ? type.size : type.to_ptr.size
  end

  def create_value(type, value = nil)
    struct(["#{type} value"]).malloc.tap { |holder| holder.value = value if value }
  end

  alias value create_value

  private

  def type_alias = @type_alias ||= {}
end
