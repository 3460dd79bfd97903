# Enumerator::Lazy: each step wraps the one before in a generator, so an element goes all the way before the next starts.

class Enumerator::Lazy < Enumerator
  def initialize(source, size = nil, &block)
    Primitive.raise(ArgumentError, "tried to call lazy new without a block") unless block
    super(size) { |yielder, *arguments| source.each(*arguments) { |*values| block.call(yielder, *values) } }
    @shown = [source, :each, []]
    self
  end

  def lazy = self
  def force(*arguments) = to_a(*arguments)
  def eager = Enumerator.new(-> { size }) { |yielder| each { |*values| yielder.yield(*values) } }

  def to_enum(method = :each, *arguments, **keywords, &size)
    return super unless Enumerator::Lazy.method_defined?(method, false) && Enumerator.method_defined?(method)
    Primitive.enumerator_set(eager.to_enum(method, *arguments, **keywords, &size).lazy, :shown, [self, method, arguments])
  end
  alias enum_for to_enum

  def map(&block)
    RubyVM::Lazies.step(self, :map, block, -> { size }) { |out| each { |*values| out << block.call(*values) } }
  end
  alias collect map

  def flat_map(&block)
    RubyVM::Lazies.step(self, :flat_map, block) do |out|
      each do |*values|
        value = block.call(*values)
        elements = value.respond_to?(:force) && value.respond_to?(:each) ? value : Primitive.check_ary(value)
        elements ? elements.each { |element| out << element } : out << value
      end
    end
  end
  alias collect_concat flat_map

  def select(&block)
    RubyVM::Lazies.step(self, :select, block) { |out| each_entry { |value| out << value if block.call(value) } }
  end
  alias filter select
  alias find_all select

  def reject(&block)
    RubyVM::Lazies.step(self, :reject, block) { |out| each_entry { |value| out << value unless block.call(value) } }
  end

  def filter_map(&block)
    RubyVM::Lazies.step(self, :filter_map, block) do |out|
      each { |*values| (value = block.call(*values)) && out << value }
    end
  end

  def grep(pattern, &block)
    RubyVM::Lazies.step(self, :grep, [pattern]) do |out|
      each_entry { |value| out << (block ? block.call(value) : value) if pattern === value }
    end
  end

  def grep_v(pattern, &block)
    RubyVM::Lazies.step(self, :grep_v, [pattern]) do |out|
      each_entry { |value| out << (block ? block.call(value) : value) unless pattern === value }
    end
  end

  def compact = RubyVM::Lazies.step(self, :compact, []) { |out| each_entry { |value| out << value unless nil.equal?(value) } }

  def take(count)
    count = RubyVM::Arrays.count(count, "take")
    RubyVM::Lazies.step(self, :take, [count], -> { size&.clamp(..count) }) do |out|
      left = count
      next if left == 0
      each_entry do |value|
        out << value
        break if (left -= 1) == 0
      end
    end
  end

  def take_while(&block)
    RubyVM::Lazies.step(self, :take_while, block) do |out|
      each { |*values| block.call(*values) ? out << Primitive.values_pack(values) : break }
    end
  end

  def drop(count)
    count = RubyVM::Arrays.count(count, "drop")
    RubyVM::Lazies.step(self, :drop, [count], -> { size && [size - count, 0].max }) do |out|
      left = count
      each_entry { |value| left > 0 ? left -= 1 : out << value }
    end
  end

  def drop_while(&block)
    RubyVM::Lazies.step(self, :drop_while, block) do |out|
      dropping = true
      each { |*values| out << Primitive.values_pack(values) unless dropping &&= block.call(*values) }
    end
  end

  def uniq(&block)
    RubyVM::Lazies.step(self, :uniq, []) do |out|
      seen = {}
      each_entry do |value|
        key = block ? block.call(value) : value
        out << (seen[key] = value) unless seen.key?(key)
      end
    end
  end

  def zip(*others)
    return super if block_given?
    RubyVM::Enumerables.columns(others) # refuses what cannot be iterated, now rather than later
    RubyVM::Lazies.step(self, :zip, others, -> { size }) do |out|
      columns = RubyVM::Enumerables.columns(others)
      index = -1
      each_entry { |value| out << RubyVM::Enumerables.row(value, columns, index += 1) }
    end
  end

  def with_index(offset = 0, &block)
    RubyVM::Lazies.step(self, :with_index, [offset], -> { size }) do |out|
      index = Primitive.to_int(offset.nil? ? 0 : offset) - 1
      each_entry do |value|
        index += 1
        block&.call(value, index)
        out << (block ? value : [value, index])
      end
    end
  end

  def each_with_index(*, &block) = with_index(0, &block)
  def chunk(*) = super.lazy
  def slice_before(*) = super.lazy
  def slice_after(*) = super.lazy
  def slice_when(*) = super.lazy
  def chunk_while(*) = super.lazy
end

module RubyVM::Lazies
  # `given` is the step's arguments, for inspect, or else the block that it cannot do without.
  def self.step(source, name, given, size = nil, &body)
    Primitive.raise(ArgumentError, "tried to call lazy #{name} without a block") unless given
    lazy = Primitive.enumerator_copy(Enumerator::Lazy.allocate, Enumerator.new(size, &body))
    Primitive.enumerator_set(lazy, :shown, [source, name, Array === given ? given : []])
  end
end
