# Pausing and ending a program.

module Kernel
  unsupported select, syscall, test, trace_var, untrace_var, Pathname

  module_function

  def set_trace_func(function) = RubyVM::Tracing.set_trace_func(function)

  def exit(status = true) = Kernel.raise(RubyVM::Program.farewell(status))

  def abort(message = Primitive.undefined)
    if Primitive.is_undefined(message)
      $stderr.write($!.full_message(highlight: false)) if $!
      Kernel.exit(false)
    end
    $stderr.puts(message = Primitive.to_str(message))
    Kernel.raise SystemExit.new(1, message)
  end

  def exit!(status = false) = Primitive.exit_at_once(RubyVM::Program.farewell(status))

  def at_exit(&handler)
    Primitive.raise(ArgumentError, "called without a block") unless handler
    Primitive.set_postexe(handler)
    handler
  end

  def sleep(seconds = nil)
    Primitive.raise(TypeError, "can't convert #{Primitive.class_of(seconds)} into time interval") unless Numeric === (seconds ||= Float::INFINITY)
    Primitive.raise(ArgumentError, "time interval must not be negative") if seconds < 0
    Primitive.sleep_for(seconds)
  end

  def system(*) = Primitive.unsupported("Running a subprocess")
  def spawn(*) = Kernel.system
  def exec(*) = Kernel.system
  def fork = Kernel.system
  def `(command) = Kernel.system
  def trap(*) = Signal.trap
end

module RubyVM::Program
  def self.farewell(status) = SystemExit.new(true == status || false == status ? status : Primitive.to_int(status), "exit")

  # $! is whatever the innermost rescue clause holds, so the handler runs inside one.
  def self.run_handler(handler, exception)
    return handler.call unless exception
    begin
      Kernel.raise exception
    rescue Exception
      handler.call
    end
  end
end
