# Set: a Hash whose keys are the elements.

class Set
  include Enumerable

  def self.[](*elements) = new(elements)

  def initialize(source = nil)
    @hash ||= {}
    RubyVM::Sets.each(source) { |element| add(block_given? ? yield(element) : element) } unless source.nil?
  end

  def initialize_copy(other)
    @hash = Primitive.hash_copy(other.__send__(:__table__))
  end

  def size = __table__.size
  alias length size
  def empty? = __table__.empty?
  def to_a = Primitive.hash_keys(__table__)
  def join(separator = nil) = __table__.keys.join(separator)
  def to_set(*arguments) = arguments.empty? && !block_given? && instance_of?(Set) ? self : super
  def include?(element) = RubyVM::Hashes.has?(__table__, element)
  alias member? include?
  alias === include?

  def add(element)
    Primitive.check_frozen(self)
    if Primitive.hash_is_iterating(__table__) && !RubyVM::Hashes.has?(__table__, element)
      Primitive.raise(RuntimeError, "can't add a new item into set during iteration")
    end
    __table__[element] = true
    self
  end
  alias << add

  def add?(element) = (add(element) unless RubyVM::Hashes.has?(__table__, element))
  def delete?(element) = (self if Primitive.check_frozen(self) && RubyVM::Hashes.remove(__table__, element, false))
  def delete(element) = delete?(element) || self
  def clear = Primitive.check_frozen(self) && __table__.clear && self
  def reset = Primitive.check_frozen(self) && __table__.rehash && self
  def compare_by_identity = Primitive.check_frozen(self) && __table__.compare_by_identity && self
  def compare_by_identity? = __table__.compare_by_identity?

  def each
    return Primitive.enumerator_sized(self, :each) unless block_given?
    RubyVM::Hashes.each_position(__table__) { |position| yield Primitive.hash_key_at(__table__, position) }
    self
  end

  def merge(*sources, **nil)
    Primitive.check_frozen(self)
    sources.each { |source| RubyVM::Sets.each(source) { |element| add(element) } }
    self
  end

  def subtract(source)
    RubyVM::Sets.each(source) { |element| delete(element) }
    self
  end

  def replace(source)
    Primitive.check_frozen(self)
    Primitive.raise(RuntimeError, "cannot replace set during iteration") if Primitive.hash_is_iterating(__table__)
    Set === source ? initialize_copy(source) : Set.new(source || 0).then { |elements| clear.merge(elements) }
    self
  end

  def select!
    return Primitive.enumerator_sized(self, :select!) unless block_given?
    self if Primitive.check_frozen(self) && RubyVM::Hashes.keep(__table__) { |element, _| yield element }
  end
  alias filter! select!

  def reject!
    return Primitive.enumerator_sized(self, :reject!) unless block_given?
    select! { |element| !yield(element) }
  end

  def keep_if(&block) = block ? select!(&block) || self : Primitive.enumerator_sized(self, :keep_if)
  def delete_if(&block) = block ? reject!(&block) || self : Primitive.enumerator_sized(self, :delete_if)
  def map!(&block) = block ? replace(Set.new(__table__.keys.map(&block))) : Primitive.enumerator_sized(self, :map!)
  alias collect! map!

  def |(other) = dup.merge(other)
  alias + |
  alias union |
  def -(other) = dup.subtract(other)
  alias difference -
  def ^(other) = (self - other).merge(Set.new(other) - self)

  def &(other)
    common = Primitive.class_of(self).new
    walked, asked = Set === other && other.size > size ? [self, other] : [other, self]
    RubyVM::Sets.each(walked) { |element| common << element if asked.include?(element) }
    common
  end
  alias intersection &

  def intersect?(other) = !(self & other).empty?
  def disjoint?(other) = !intersect?(other)
  def subset?(other) = size <= RubyVM::Sets.check(other).size && !RubyVM::Hashes.find(__table__) { |element, _| !other.include?(element) }
  alias <= subset?
  def proper_subset?(other) = size < RubyVM::Sets.check(other).size && subset?(other)
  alias < proper_subset?
  def superset?(other) = RubyVM::Sets.check(other).subset?(self)
  alias >= superset?
  def proper_superset?(other) = RubyVM::Sets.check(other).proper_subset?(self)
  alias > proper_superset?
  def <=>(other) = (size <=> other.size if Set === other && (subset?(other) || superset?(other)))

  def ==(other)
    Set === other && size == other.size && compare_by_identity? == other.compare_by_identity? && subset?(other)
  end
  alias eql? ==

  def hash = __table__.hash
  def flatten = RubyVM::Sets.flatten_into(Primitive.class_of(self).new, self)
  def flatten! = (replace(flatten) if any?(Set))

  def classify(&block)
    return Primitive.enumerator_sized(self, :classify) unless block
    group_by(&block).transform_values { |elements| Primitive.class_of(self).new(elements) }
  end

  def divide(&block)
    return Primitive.enumerator_sized(self, :divide) unless block
    Set.new(block.arity == 2 ? RubyVM::Sets.components(to_a, &block) : classify(&block).values)
  end

  def inspect
    opening, closing = instance_of?(Set) ? ["Set[", "]"] : ["#<#{Primitive.class_of(self)}: {", "}>"]
    elements = RubyVM::Arrays.guard(:inspect, self, nil, "...") { __table__.keys.inspect[1...-1] }
    "#{opening}#{elements}#{closing}"
  end
  alias to_s inspect

  private

  # A subclass's initialize need not call super.
  def __table__ = @hash ||= {}
end

module RubyVM::Sets
  def self.check(other) = Set === other ? other : Primitive.raise(ArgumentError, "value must be a set")

  def self.each(source)
    return source.each { |element| yield element } if Array === source || Set === source
    return source.each_entry { |element| yield element } if source.respond_to?(:each_entry)
    Primitive.raise(ArgumentError, "value must be enumerable") unless source.respond_to?(:each)
    source.each { |element| yield element }
  end

  def self.flatten_into(flat, set)
    done = RubyVM::Arrays.guard(:flatten, set, nil, nil) do
      set.each { |element| Set === element ? flatten_into(flat, element) : flat << element }
    end
    done ? flat : Primitive.raise(ArgumentError, "tried to flatten recursive Set")
  end

  # Elements belong together when each can be reached from the other.
  def self.components(elements)
    links = elements.to_h { |from| [from, elements.select { |to| !from.equal?(to) && yield(from, to) }] }
    reach = elements.to_h do |start|
      found = [start]
      found.each { |element| found.concat(links[element] - found) }
      [start, found]
    end
    elements.map { |element| Set.new(reach[element].select { |other| reach[other].include?(element) }) }
  end
end
