# Fiber: a block that can pause. fiber.py does the switching.

class Fiber
  allocator T_DATA

  def self.current = Primitive.fiber_current
  def self.[](key) = (Primitive.enumerator_field(current, :storage) || {})[Primitive.struct_name(key)]
  def self.blocking? = current.blocking? && 1
  def self.scheduler = nil
  def self.current_scheduler = nil
  unsupported backtrace, backtrace_locations, self.set_scheduler, self.schedule

  def self.[]=(key, value)
    current.storage = current.storage.merge(Primitive.struct_name(key) => value).compact
  end

  def self.blocking
    was_blocking = Primitive.enumerator_field(current, :blocking)
    yield Primitive.enumerator_set(current, :blocking, true)
  ensure
    Primitive.enumerator_set(current, :blocking, was_blocking)
  end

  def initialize(blocking: false, storage: true, &block)
    Primitive.raise(ArgumentError, "tried to create Proc object without a block") unless block
    @block = block
    @state = :created
    @blocking = blocking
    @storage = storage == true ? Primitive.enumerator_field(Fiber.current, :storage) : RubyVM::Fibers.storage(storage)
  end

  def alive? = !%i[terminated forgotten].include?(Primitive.fiber_state(self))
  def blocking? = @blocking || !@block ? true : false

  def storage
    RubyVM::Fibers.check_current(self)
    @storage ? @storage.dup : {}
  end

  def storage=(storage)
    RubyVM::Fibers.check_current(self)
    @storage = RubyVM::Fibers.storage(storage)
  end

  def raise(*arguments, **keywords)
    state = Primitive.fiber_state(self)
    Kernel.raise FiberError, "cannot raise exception on unborn fiber" if state == :created
    Kernel.raise FiberError, "dead fiber called" if state == :terminated
    begin
      Kernel.raise(*arguments, **keywords)
    rescue Exception => exception
      Kernel.raise if state == :resumed
    end
    Primitive.fiber_raise(self, exception)
  end

  def kill
    case Primitive.fiber_state(self)
    when :created, :forgotten then @state = :terminated
    when :resuming then Primitive.unsupported("killing a fiber that has resumed another")
    when :yielding, :transferring, :resumed then Primitive.fiber_kill(self)
    end
    self
  end

  def to_s
    state = Primitive.fiber_state(self)
    place = @block&.source_location&.first(2)&.join(":")
    shown = { yielding: :suspended, transferring: :suspended, resuming: "suspended by resuming" }.fetch(state, state)
    "#{super.chop}#{" " if place}#{place} (#{shown})>"
  end
  alias inspect to_s
end

module RubyVM::Fibers
  def self.check_current(fiber)
    return if Primitive.same(fiber, Fiber.current)
    Primitive.raise(ArgumentError, "Fiber storage can only be accessed from the Fiber it belongs to")
  end

  # A copy that is never changed, so that new fibers can share it.
  def self.storage(storage)
    return if storage.nil?
    Primitive.raise(TypeError, "storage must be a hash") unless Hash === storage
    Primitive.raise(FrozenError, "storage must not be frozen") if storage.frozen?
    storage.each_key do |key|
      Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(key)} (expected Symbol)") unless Symbol === key
    end.dup
  end
end
