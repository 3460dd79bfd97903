# Struct and Data. Their instances are rows of values, and struct.py makes their classes.

class Struct
  include Enumerable

  def self.new(*members, keyword_init: nil, &body)
    name = members.shift unless Symbol === members[0]
    name &&= Primitive.to_str(name)
    keyword_init = keyword_init ? true : keyword_init
    klass = Primitive.struct_class(self, RubyVM::Records.names(members), RubyVM::StructClass, keyword_init)
    const_set(name, klass) if name
    inherited(klass)
    klass.class_eval(&body) if body
    klass
  end

  def initialize(*values, **keywords)
    keyword_init = Primitive.struct_note(Primitive.class_of(self), :__keyword_init__)
    values = RubyVM::Records.arrange(self, values, keywords, keyword_init) if keyword_init || !keywords.empty?
    Primitive.struct_fill(self, *values)
    nil
  end

  def initialize_copy(other) = RubyVM::Records.copy(self, other)
  def members = Primitive.array_dup(RubyVM::Records.members(self))
  def size = Primitive.struct_size(self)
  alias length size
  def to_a = RubyVM::Records.values(self)
  alias values to_a
  alias deconstruct to_a
  def to_h(&block) = RubyVM::Records.to_h(self).to_h(&block)
  def deconstruct_keys(keys) = RubyVM::Records.deconstruct_keys(self, keys)
  def [](member) = Primitive.struct_at(self, RubyVM::Records.index(self, member))

  def []=(member, value)
    Primitive.struct_put(self, RubyVM::Records.index(self, member), value)
  end

  def dig(member, *rest)
    index = RubyVM::Records.find_index(self, member)
    RubyVM::Arrays.dig(index && Primitive.struct_at(self, index), rest)
  end

  def values_at(*indexes)
    RubyVM::Records.values(self).values_at(*indexes.map { |index| Range === index ? index : RubyVM::Records.index(self, Primitive.to_long(index)) })
  end

  def each
    return to_enum(:each) { Primitive.struct_size(self) } unless block_given?
    Primitive.struct_size(self).times { |index| yield Primitive.struct_at(self, index) }
    self
  end

  def each_pair
    return to_enum(:each_pair) { Primitive.struct_size(self) } unless block_given?
    RubyVM::Arrays.each(RubyVM::Records.members(self)) { |name, index| yield [name, Primitive.struct_at(self, index)] }
    self
  end

  def select(&block) = block ? RubyVM::Records.values(self).select(&block) : Primitive.enumerator_sized(self, :select)
  alias filter select
  def ==(other) = RubyVM::Records.equal_to?(self, other)
  def eql?(other) = RubyVM::Records.eql_to?(self, other)
  def hash = RubyVM::Records.hash_of(self)
  def inspect = RubyVM::Records.describe(self, "struct")
  alias to_s inspect
end

# The class methods of each Struct class.
module RubyVM::StructClass
  def new(*values, **keywords, &block)
    record = Primitive.struct_new(self, Primitive.struct_note(self, :__members__).size)
    if keywords.empty? && !Primitive.struct_note(self, :__keyword_init__) && Primitive.is_unpatched(self, :initialize, Struct)
      Primitive.struct_fill(record, *values)
    else
      record.__send__(:initialize, *values, **keywords, &block)
    end
    record
  end

  def members = Primitive.array_dup(Primitive.struct_note(self, :__members__))
  def keyword_init? = Primitive.struct_note(self, :__keyword_init__)
  def inspect = Primitive.struct_note(self, :__keyword_init__) ? "#{self}(keyword_init: true)" : to_s
end

class Data
  allocator nil
  undef self.new

  def self.define(*members, &body)
    members = RubyVM::Records.names(members)
    members.each { |name| Primitive.raise(ArgumentError, "invalid data member: #{name}") if name.end_with?("=") }
    klass = Primitive.struct_class(self, members, RubyVM::DataClass)
    klass.singleton_class.undef_method(:define) if klass.respond_to?(:define)
    inherited(klass)
    klass.class_eval(&body) if body
    klass
  end

  def initialize(keywords = {})
    RubyVM::Arrays.check_arity(1, 0, 0) unless Hash === keywords
    RubyVM::Records.fill_data(self, keywords)
  end

  def initialize_copy(other) = Primitive.struct_freeze(RubyVM::Records.copy(self, other))

  def with(**changes)
    return self if changes.empty?
    copy = Primitive.struct_new(Primitive.class_of(self), Primitive.struct_size(self))
    copy.__send__(:initialize, **RubyVM::Records.to_h(self), **changes.transform_keys(&:to_sym))
    copy
  end

  def members = Primitive.array_dup(RubyVM::Records.members(self))
  def to_h(&block) = RubyVM::Records.to_h(self).to_h(&block)
  def deconstruct = RubyVM::Records.values(self)
  def deconstruct_keys(keys) = RubyVM::Records.deconstruct_keys(self, keys)
  def ==(other) = RubyVM::Records.equal_to?(self, other)
  def eql?(other) = RubyVM::Records.eql_to?(self, other)
  def hash = RubyVM::Records.hash_of(self)
  def inspect = RubyVM::Records.describe(self, "data")
  alias to_s inspect
end

# The class methods of each Data class.
module RubyVM::DataClass
  def members = Primitive.array_dup(Primitive.struct_note(self, :__members__))

  def new(*values, **keywords, &block)
    members = Primitive.struct_note(self, :__members__)
    record = Primitive.struct_new(self, members.size)
    if Primitive.is_unpatched(self, :initialize, Data)
      return RubyVM::Records.fill_data(record, keywords) if values.empty?
      return Primitive.struct_freeze(Primitive.struct_fill(record, *values)) if values.size == members.size && keywords.empty?
    end
    unless values.empty?
      values << keywords unless keywords.empty?
      RubyVM::Arrays.check_arity(values.size, 0, members.size) if values.size > members.size
      keywords = {}
      keywords[members[keywords.size]] = values[keywords.size] while keywords.size < values.size
    end
    record.__send__(:initialize, **keywords, &block)
    record
  end
end

module RubyVM::Records
  def self.members(record) = Primitive.struct_note(Primitive.class_of(record), :__members__)
  def self.values(record) = Primitive.struct_values(record)
  def self.to_h(record) = members(record).zip(values(record)).to_h

  def self.names(members)
    names = members.map { |member| Primitive.struct_name(member) }
    names.tally.each { |name, count| Primitive.raise(ArgumentError, "duplicate member: #{name}") if count > 1 }
    names
  end

  def self.copy(record, other)
    return record if Primitive.same(record, other)
    Primitive.raise(TypeError, "initialize_copy should take same class object") unless same_class?(record, other)
    Primitive.struct_fill(record, *values(other))
  end

  # The values that a Struct starts with when keywords come into it.
  def self.arrange(record, values, keywords, keyword_init)
    given = keywords.empty? ? values : values + [keywords]
    return given if given.empty? || (!keyword_init && (!values.empty? || Primitive.same(keyword_init, false)))
    RubyVM::Arrays.check_arity(given.size, 0, 0) unless given.size == 1 && Hash === given[0]
    arranged = []
    unknown = given[0].keys.reject { |key| (index = find_index(record, key)) && (arranged[index] = given[0][key]; true) }
    unknown.empty? ? arranged : Primitive.raise(ArgumentError, "unknown keywords: #{unknown.join(", ")}")
  end

  def self.fill_data(record, keywords)
    members = members(record)
    index = 0
    while index < members.size && RubyVM::Hashes.has?(keywords, members[index])
      Primitive.struct_put(record, index, keywords[members[index]])
      index += 1
    end
    fill_or_refuse(record, keywords) if index < members.size || index < keywords.size
    Primitive.struct_freeze(record)
  end

  def self.fill_or_refuse(record, keywords)
    members = members(record)
    missing = members - keywords.keys.map { |key| Primitive.struct_name(key) }
    refuse("missing", missing) if keywords.size < members.size
    unknown = keywords.keys.reject { |key| (index = find_index(record, key)) && (Primitive.struct_put(record, index, keywords[key]); true) }
    refuse("unknown", unknown) unless unknown.empty?
    refuse("missing", missing) unless missing.empty?
  end

  def self.refuse(fault, keys)
    Primitive.raise(ArgumentError, "#{fault} keyword#{"s" if keys.size > 1}: #{keys.map(&:inspect).join(", ")}")
  end

  def self.find_index(record, member)
    return RubyVM::Arrays.position(members(record), member) if Symbol === member
    return RubyVM::Arrays.position(members(record), Primitive.struct_name(member)) if String === member || Data === record
    index = Primitive.to_long(member)
    index += Primitive.struct_size(record) if index < 0
    index if index >= 0 && index < Primitive.struct_size(record)
  end

  def self.index(record, member)
    index = find_index(record, member)
    return index if index
    Kernel.raise NameError.new("no member '#{member}' in struct", member, receiver: record) if Symbol === member || String === member
    offset = Primitive.to_long(member)
    Primitive.raise(IndexError, "offset #{offset} too #{offset < 0 ? "small" : "large"} for struct(size:#{Primitive.struct_size(record)})")
  end

  def self.deconstruct_keys(record, keys)
    return to_h(record) if Primitive.same(keys, nil)
    Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(keys)} (expected Array or nil)") unless Array === keys
    result = {}
    return result if keys.size > Primitive.struct_size(record)
    while result.size < keys.size && (index = find_index(record, key = keys[result.size])) && !result.key?(key)
      result[key] = Primitive.struct_at(record, index)
    end
    result
  end

  def self.same_class?(record, other) = Primitive.same(Primitive.class_of(record), Primitive.class_of(other))

  def self.equal_to?(record, other)
    return false unless same_class?(record, other)
    answer = Primitive.array_quick_equal(values(record), values(other))
    Primitive.same(answer, nil) ? RubyVM::Arrays.guard(:==, record, other, true) { values(record) == values(other) } : answer
  end

  def self.eql_to?(record, other)
    return false unless same_class?(record, other)
    Primitive.array_quick_eql(values(record), values(other)) ||
      RubyVM::Arrays.guard(:eql?, record, other, true) { values(record).eql?(values(other)) }
  end

  def self.hash_of(record)
    code = Primitive.array_quick_hash(values(record)) || RubyVM::Arrays.hash_of(record, values(record))
    Primitive.hash_fold(code, Primitive.struct_class_code(record))
  end

  def self.describe(record, kind)
    name = Primitive.struct_class_name(record)
    RubyVM::Arrays.guard(:inspect, record, nil, "#<#{kind} #{name}:...>") do
      fields = members(record).zip(values(record)).map do |member, value|
        " #{Primitive.hash_is_label(member) && !member.end_with?("?", "!") ? member : member.inspect}=#{Primitive.inspect(value)}"
      end
      "#<#{kind}#{" #{name}" unless name.start_with?("#")}#{fields.empty? && name.start_with?("#") ? " " : fields.join(",")}>"
    end
  end
end
