# Enumerator: a method call kept for later. `next` runs that call in a Fiber, which pauses at each element.

module Kernel
  def to_enum(method = :each, *arguments, **keywords, &size)
    sizer = size && -> { instance_exec(*arguments, **keywords, &size) }
    enumerator = Primitive.enumerator_new(self, method, arguments, sizer)
    keywords.empty? ? enumerator : Primitive.enumerator_set(enumerator, :keywords, keywords)
  end
  alias enum_for to_enum
end

module Enumerable
  def lazy = RubyVM::Enumerators.lazy(self)
  def chain(*others) = RubyVM::Enumerators.like(self, Enumerator::Chain.new(self, *others))
end

class Enumerator
  include Enumerable
  allocator T_DATA

  def self.produce(initial = Primitive.undefined, size: Float::INFINITY, &block)
    Primitive.raise(ArgumentError, "no block given") unless block
    Primitive.enumerator_new(Producer.new(initial, block), :each, [], size)
  end

  def self.product(*factors, **nil, &block)
    product = Product.new(*factors)
    return product unless block
    product.each(&block)
    nil
  end

  def initialize(size = nil, &block)
    Primitive.raise(ArgumentError, "no block given") unless block
    @receiver = Generator.new(&block)
    @method = :each
    @arguments = []
    @keywords = nil
    @size = !size || size.respond_to?(:call) || size == Float::INFINITY ? size : Primitive.to_int(size)
    self
  end

  def initialize_copy(other)
    Primitive.raise(TypeError, "can't copy execution context") if Primitive.enumerator_field(other, :fiber)
    Primitive.enumerator_copy(self, other)
  end

  def each(*more, &block)
    receiver = Primitive.enumerator_call(self, 0)
    method = Primitive.enumerator_call(self, 1) || Primitive.raise(ArgumentError, "uninitialized enumerator")
    arguments = Primitive.enumerator_call(self, 2)
    arguments += more unless more.empty?
    return more.empty? ? self : Primitive.enumerator_new(receiver, method, arguments, nil) unless block_given?
    keywords = Primitive.enumerator_call(self, 4)
    return receiver.__send__(method, *arguments, **keywords, &block) if keywords || arguments.size > 1
    arguments.empty? ? receiver.__send__(method, &block) : receiver.__send__(method, arguments[0], &block)
  end

  def size
    size = @size
    Primitive.same(size, true) ? RubyVM::Enumerables.size_of(@receiver) : size.respond_to?(:call) ? size.call : size
  end

  def with_index(offset = Primitive.undefined)
    return Primitive.enumerator_new(self, :with_index, Primitive.is_undefined(offset) ? [] : [offset], true) unless block_given?
    index = (Primitive.is_undefined(offset) || offset.nil? ? 0 : Integer === offset ? offset : Primitive.to_int(offset)) - 1
    each { |*values| yield Primitive.values_pack(values), index += 1 }
  end

  def each_with_index
    return Primitive.enumerator_sized(self, :each_with_index) unless block_given?
    index = -1
    each { |*values| yield Primitive.values_pack(values), index += 1 }
  end

  def with_object(memo)
    return Primitive.enumerator_sized(self, :with_object, memo) unless block_given?
    each { |*values| yield Primitive.values_pack(values), memo }
    memo
  end
  alias each_with_object with_object

  def peek_values
    Primitive.check_frozen(self)
    Kernel.raise Primitive.enumerator_set(StopIteration.new("iteration reached an end"), :result, @result[0]) if @result
    unless @ahead || (@fiber && Primitive.fiber_state(@fiber) != :terminated)
      @fiber = Fiber.new do
        @result = [each { |*values| Fiber.yield(values); fed, @fed = @fed, nil; fed&.first }]
        nil
      end
    end
    (@ahead ||= @fiber.resume) ? @ahead + [] : peek_values
  end

  def next_values
    values = peek_values
    @ahead = nil
    values
  end

  def peek = Primitive.values_pack(peek_values)
  def next = Primitive.values_pack(next_values)

  def feed(value)
    Primitive.raise(TypeError, "feed value already set") if @fed
    @fed = [value]
    nil
  end

  def rewind
    @receiver.rewind if @receiver.respond_to?(:rewind)
    @fiber = @ahead = @result = @fed = nil
    self
  end

  def +(other) = RubyVM::Enumerators.like(self, Chain.new(self, other))

  def inspect
    name = Primitive.class_of(self)
    return "#<#{name}: uninitialized>" unless @method
    RubyVM::Arrays.guard(:inspect, self, nil, "#<#{name}: ...>") do
      source, method, arguments = @shown || [@receiver, @method, @arguments]
      "#<#{name}: #{Primitive.inspect(source)}#{":" if method}#{method}#{RubyVM::Enumerators.arguments(arguments, @keywords)}>"
    end
  end
end

class Enumerator::Generator
  include Enumerable

  def initialize(&block)
    Primitive.raise(LocalJumpError, "no block given") unless block
    @block = block
    self
  end

  def each(*arguments, &block) = @block.call(Enumerator::Yielder.new(&block), *arguments)
end

class Enumerator::Yielder
  def initialize(&block)
    Primitive.raise(LocalJumpError, "no block given") unless block
    @block = block
    self
  end

  def yield(*values) = @block.call(*values)
  def to_proc = method(:yield).to_proc

  def <<(value)
    @block.call(value)
    self
  end
end

class Enumerator::Producer
  def initialize(initial, block)
    @initial = initial
    @block = block
  end

  def each
    value = Primitive.is_undefined(@initial) ? @block.call : @initial
    while true
      yield value
      value = @block.call(value)
    end
  rescue StopIteration
    value
  end

  def inspect = to_s
end

module RubyVM::Enumerators
  def self.lazy(source)
    lazy = Enumerator::Lazy.allocate
    Primitive.enumerator_copy(lazy, Primitive.enumerator_sized(source, :each))
    Primitive.enumerator_set(lazy, :shown, [source, nil, []])
  end

  # What is derived from a Lazy is lazy too.
  def self.like(source, derived) = Enumerator::Lazy === source ? derived.lazy : derived

  def self.arguments(values, keywords)
    keywords, values = values[-1], values[0...-1] if !keywords && Hash === values[-1] && values[-1].any? && values[-1].keys.all?(Symbol)
    shown = values.map { |value| Primitive.inspect(value) }
    shown << keywords.inspect[1...-1] if keywords
    "(#{shown.join(", ")})" unless shown.empty?
  end
end
