# Process's clocks and Signal's names.

module Process
  CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID = 0, 1, 2, 3
  CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE, CLOCK_MONOTONIC_COARSE = 4, 5, 6
  Tms = Struct.new(:utime, :stime, :cutime, :cstime)

  def self.exit(status = true) = Kernel.exit(status)
  def self.exit!(status = false) = Kernel.exit!(status)
  def self.abort(*message) = Kernel.abort(*message)
  def self.fork = Kernel.fork
  def self.spawn(*) = Kernel.spawn
  unsupported self.kill, self.wait, self.waitpid, self.exec, self.detach, self.daemon, self.getrlimit, self.setrlimit
  unsupported self.ppid, self.uid, self.gid, self.euid, self.egid, self.wait2, self.waitall, self.last_status
  unsupported self.clock_getres, self.setproctitle, self.warmup

  module_function

  def pid = $$
  def argv0 = $0.dup.freeze

  def clock_gettime(clock, unit = nil)
    nanoseconds = Primitive.clock_nanoseconds(clock) or Kernel.raise Errno::EINVAL, "clock_gettime"
    case unit
    when nil, :float_second then nanoseconds / 1e9
    when :float_millisecond then nanoseconds / 1e6
    when :float_microsecond then nanoseconds / 1e3
    when :second then nanoseconds / 1_000_000_000
    when :millisecond then nanoseconds / 1_000_000
    when :microsecond then nanoseconds / 1_000
    when :nanosecond then nanoseconds
    else Primitive.raise(ArgumentError, "unexpected unit: #{unit}")
    end
  end

  def times
    system = Primitive.system_seconds
    Tms.new(Process.clock_gettime(CLOCK_PROCESS_CPUTIME_ID) - system, system, 0.0, 0.0)
  end
end

module Signal
  module_function

  def list = {"EXIT" => 0, **Primitive.signal_numbers}
  def signame(number) = Signal.list.key(number)
  def trap(*) = Primitive.unsupported("Trapping a signal")
end
