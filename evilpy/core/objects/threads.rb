# There is one thread. This is as much of Thread and its locks as a program with one thread can use.

class Thread
  unsupported join, value, kill, exit, terminate, raise, run, wakeup, priority, priority=, group, abort_on_exception=, report_on_exception=
  unsupported self.stop, self.kill, self.exit, self.handle_interrupt, self.abort_on_exception=, self.report_on_exception=

  def self.new(*) = Primitive.unsupported("starting a Thread")
  def self.start(*) = new
  def self.fork(*) = new
  def self.current = RubyVM::Threads.main
  def self.main = current
  def self.list = [current]
  def self.pass = nil
  def self.each_caller_location(&block) = Kernel.caller_locations.each(&block) && nil

  def [](key) = RubyVM::Threads.fiber_locals[RubyVM::Threads.key(key)]
  def key?(key) = RubyVM::Threads.fiber_locals.key?(RubyVM::Threads.key(key))
  def keys = RubyVM::Threads.fiber_locals.keys
  def fetch(key, ...) = RubyVM::Threads.fiber_locals.fetch(RubyVM::Threads.key(key), ...)

  def []=(key, value)
    RubyVM::Threads.store(RubyVM::Threads.fiber_locals, key, value)
  end

  def thread_variable_get(key) = (@variables ||= {})[RubyVM::Threads.key(key)]
  def thread_variable_set(key, value) = RubyVM::Threads.store(@variables ||= {}, key, value)
  def thread_variable?(key) = (@variables ||= {}).key?(RubyVM::Threads.key(key))
  def thread_variables = (@variables ||= {}).keys

  def name = @name
  def name=(name)
    @name = name
  end

  def backtrace(start = 0, length = nil) = Kernel.caller(start, length)
  def backtrace_locations(start = 0, length = nil) = Kernel.caller_locations(start, length)
  def alive? = true
  def status = "run"
  def inspect = "#{to_s.chop} run>"
end

module RubyVM::Threads
  def self.main = @main ||= Thread.allocate
  def self.key(name) = Symbol === name ? name : Primitive.to_str(name).to_sym
  def self.fiber_locals = Primitive.hidden_table(Fiber.current, :thread_locals)

  # An object and all that it holds, short of classes and modules.
  def self.parts(object, found = {}.compare_by_identity)
    unless Module === object || found.key?(object)
      found[object] = true
      held = case object when Array, Hash, Set, Struct then object.to_a.flatten(Hash === object ? 1 : 0) when Data then object.deconstruct end
      [*held, *object.instance_variables.map { object.instance_variable_get(it) }].each { parts(it, found) }
    end
    found.each_key
  end

  def self.store(table, name, value)
    nil == value ? table.delete(key(name)) : table[key(name)] = value
    value
  end
end

class Thread::Backtrace; end

class Thread::Backtrace::Location
  undef self.new
  def path = @path
  def lineno = @lineno
  def label = @label
  def base_label = @base_label
  def absolute_path = File.exist?(@path) ? File.realpath(@path) : nil
  def to_s = "#{@path}:#{@lineno}:in '#{@label}'"
  def inspect = to_s.inspect
end

class Thread::Mutex
  def locked? = @owner ? true : false
  def owned? = Primitive.same(@owner, Fiber.current)
  def try_lock = @owner ? false : lock && true

  def lock
    Primitive.raise(ThreadError, "deadlock; recursive locking") if owned?
    Primitive.raise(ThreadError, "deadlock; lock already owned by another fiber belonging to the same thread") if @owner
    @owner = Fiber.current
    self
  end

  def unlock
    Primitive.raise(ThreadError, "Attempt to unlock a mutex which is not locked") unless @owner
    Primitive.raise(ThreadError, "Attempt to unlock a mutex which is locked by another thread/fiber") unless owned?
    @owner = nil
    self
  end

  def synchronize
    Primitive.raise(ThreadError, "must be called with a block") unless block_given?
    lock
    begin
      yield
    ensure
      unlock
    end
  end
end

class ClosedQueueError < StopIteration; end

class Thread::Queue
  def initialize(items = [])
    @items = items.to_a.dup
  end

  def push(item)
    Primitive.raise(ClosedQueueError, "queue closed") if @closed
    @items << item
    self
  end
  alias << push
  alias enq push

  def pop(non_block = false, timeout: nil)
    return @items.shift unless @items.empty?
    Primitive.raise(ThreadError, "queue empty") if non_block
    Primitive.unsupported("waiting for another Thread") unless @closed || timeout
  end
  alias shift pop
  alias deq pop

  def length = @items.size
  alias size length
  def num_waiting = 0
  def empty? = @items.empty?
  def clear = @items.clear && self
  def close = (@closed = true) && self
  def closed? = @closed ? true : false
end

class Monitor
  def enter = (@depth = (@depth || 0) + 1) && nil
  def try_enter = !enter
  def mon_locked? = (@depth || 0) > 0
  alias mon_owned? mon_locked?

  def exit
    Primitive.raise(ThreadError, "current thread not owner") unless mon_owned?
    (@depth -= 1) && nil
  end

  def synchronize
    enter
    begin
      yield
    ensure
      exit
    end
  end
  alias mon_enter enter
  alias mon_exit exit
  alias mon_synchronize synchronize
end

module MonitorMixin
  def mon_initialize = nil
  def synchronize(&block) = (@monitor ||= Monitor.new).synchronize(&block)
  alias mon_synchronize synchronize
end

class Thread::SizedQueue < Thread::Queue
  def initialize(max)
    super()
    self.max = max
  end

  def max = @max

  def max=(max)
    @max = Primitive.to_long(max) > 0 ? Primitive.to_long(max) : Primitive.raise(ArgumentError, "queue size must be positive")
  end

  def push(item, non_block = false, timeout: nil)
    return super(item) if @closed || @items.size < @max
    Primitive.raise(ThreadError, "queue full") if non_block
    Primitive.unsupported("waiting for another Thread") unless timeout
  end
  alias << push
  alias enq push
end

class ThreadGroup
  unsupported self.new
end

class Thread::ConditionVariable
  unsupported self.new
end

class Ractor
  unsupported self.new, self.current

  def self.shareable?(object) = RubyVM::Threads.parts(object).all?(&:frozen?)

  def self.make_shareable(object, copy: false)
    object = Marshal.load(Marshal.dump(object)) if copy
    RubyVM::Threads.parts(object).each(&:freeze)
    object
  end
end

class Object
  Mutex = Thread::Mutex
  Queue = Thread::Queue
  SizedQueue = Thread::SizedQueue
  ConditionVariable = Thread::ConditionVariable
end
