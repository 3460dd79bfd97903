# Fiber: a block that can pause. fiber.py does the switching.

class Fiber
  allocator T_DATA

  def self.current = Primitive.fiber_current
  def self.[](key) = Primitive.enumerator_field(current, :storage)&.[](Primitive.struct_name(key))

  def self.[]=(key, value)
    storage = current.storage.merge(Primitive.struct_name(key) => value).compact
    Primitive.enumerator_set(current, :storage, storage)
  end

  def initialize(blocking: false, storage: true, &block)
    Primitive.raise(ArgumentError, "tried to create Proc object without a block") unless block
    Primitive.raise(ArgumentError, "storage must be a hash") unless Hash === storage || storage.nil? || storage == true
    @block = block
    @state = :created
    @blocking = blocking
    @storage = storage == true ? Primitive.enumerator_field(Fiber.current, :storage) : storage.dup
  end

  def alive? = !%i[terminated forgotten].include?(Primitive.fiber_state(self))
  def blocking? = @blocking || !@block ? true : false
  def storage = @storage ? @storage.dup : {}
  def transfer(*) = Primitive.unsupported("Fiber#transfer")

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
    state = Primitive.fiber_state(self)
    state == :suspended || state == :resumed ? Primitive.fiber_kill(self) : (@state = :terminated if state != :resuming)
    self
  end

  def to_s
    state = Primitive.fiber_state(self)
    place = @block&.source_location&.first(2)&.join(":")
    "#{super.chop}#{" " if place}#{place} (#{state == :resuming ? :suspended : state})>"
  end
  alias inspect to_s
end
