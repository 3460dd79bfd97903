# Enumerators made of several: one after another, or every way to take one element from each.

class Enumerator::Chain < Enumerator
  def initialize(*parts)
    @parts = parts
    @started = 0
    self
  end

  def each(*arguments, &block)
    return arguments.empty? ? self : to_enum(:each, *arguments) unless block
    @parts.each_with_index do |part, index|
      @started = index + 1
      part.each(*arguments, &block)
    end
    self
  end

  def size
    @parts.sum do |part|
      size = RubyVM::Enumerables.size_of(part)
      Integer === size ? size : (return size)
    end
  end

  def rewind
    @parts.first(@started).reverse_each { |part| part.rewind if part.respond_to?(:rewind) }
    @started = 0
    super
  end

  def inspect = RubyVM::Enumerators.describe_parts(self, @parts)
  alias to_s inspect
end

class Enumerator::Product < Enumerator
  def initialize(*parts, **nil)
    @parts = parts
    self
  end

  def each(&block)
    RubyVM::Enumerators.each_product(@parts, [], &block) if block
    self
  end

  def size
    sizes = @parts.map { |part| RubyVM::Enumerables.size_of(part) }
    sizes.include?(0) ? 0 : (sizes.inject(1, :*) if sizes.all? { |size| Integer === size || (Float === size && !size.nan?) })
  end

  def rewind
    @parts.each { |part| part.rewind if part.respond_to?(:rewind) }
    super
  end

  def inspect = RubyVM::Enumerators.describe_parts(self, @parts)
  alias to_s inspect
end

module RubyVM::Enumerators
  def self.describe_parts(enumerator, parts)
    name = Primitive.class_of(enumerator)
    RubyVM::Arrays.guard(:inspect, enumerator, nil, "#<#{name}: ...>") { "#<#{name}: #{parts ? parts.inspect : "uninitialized"}>" }
  end

  def self.each_product(parts, chosen, &block)
    return yield chosen if chosen.size == parts.size
    parts[chosen.size].each_entry { |value| each_product(parts, chosen + [value], &block) }
  end
end
