# Random, over the generator in random.py.

module RubyVM::Randomness
  STATE = Primitive.twister_seed([], @seed = Primitive.fresh_seed)

  def self.seed = @seed

  def self.reseed(seed)
    former = @seed
    Primitive.twister_seed(STATE, @seed = Primitive.to_int(seed))
    former
  end

  # Nil if the limit leaves nothing to choose from.
  def self.draw(state, limit)
    if Integer === limit
      Primitive.twister_up_to(state, limit - 1) if limit > 0
    elsif Float === limit
      Primitive.twister_float(state) * finite(limit) if limit > 0.0
    elsif Range === limit
      within(state, limit)
    elsif limit
      draw(state, Primitive.to_int(limit))
    end
  end

  def self.draw!(state, limit)
    return Primitive.twister_float(state) if Primitive.is_undefined(limit)
    draw(state, limit) || Primitive.raise(ArgumentError, "invalid argument - #{limit}".delete_suffix(" - "))
  end

  def self.within(state, range)
    Kernel.raise Errno::EDOM unless range.begin && range.end
    return unless Numeric === range.end || range.end.respond_to?(:-)
    span = range.end - range.begin
    if Integer === span
      span -= 1 if range.exclude_end?
      range.begin + Primitive.twister_up_to(state, span) if span >= 0
    elsif finite(span = Float(span)) > 0.0
      range.begin + span * (range.exclude_end? ? Primitive.twister_float(state) : Primitive.twister_closed_float(state))
    elsif span == 0.0 && !range.exclude_end?
      range.begin + 0.0
    end
  end

  def self.finite(number) = number.finite? ? number : Kernel.raise(Errno::EDOM)
end

class Random
  allocator T_DATA

  def self.new_seed = Primitive.fresh_seed
  def self.seed = RubyVM::Randomness.seed
  def self.urandom(count) = Primitive.system_bytes(count)
  def self.srand(seed = Primitive.fresh_seed) = RubyVM::Randomness.reseed(seed)
  def self.rand(limit = Primitive.undefined) = RubyVM::Randomness.draw!(RubyVM::Randomness::STATE, limit)
  def self.random_number(limit = nil) = RubyVM::Randomness.draw(RubyVM::Randomness::STATE, limit) || rand
  def self.bytes(count) = Primitive.twister_bytes(RubyVM::Randomness::STATE, count)

  def initialize(seed = Primitive.fresh_seed)
    @state = Primitive.twister_seed([], @seed = Primitive.to_int(seed))
  end

  def initialize_copy(other)
    @state = @state.dup
    self
  end

  def seed = @seed
  def rand(limit = Primitive.undefined) = RubyVM::Randomness.draw!(state, limit)
  def random_number(limit = nil) = RubyVM::Randomness.draw(state, limit) || rand
  def bytes(count) = Primitive.twister_bytes(state, count)
  def ==(other) = Random === other && @seed == other.seed && @state == other.__send__(:state)

  private

  def state = @state || Primitive.raise(TypeError, "uninitialized random: #{Primitive.class_of(self)}")
end
