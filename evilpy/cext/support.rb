# What `require "evilpy/cext"` gives a program, and the parts of the C API that are best said in Ruby.

module RubyVM::CExtension
  def self.trace(output = $stdout)
    Primitive.cext_start_trace
    begin
      yield
    ensure
      output << Primitive.cext_end_trace
    end
  end

  def self.copying
    Primitive.cext_copy(true)
    begin
      yield
      Primitive.cext_copy_counts
    ensure
      Primitive.cext_copy(false)
    end
  end

  def self.copy_counts = Primitive.cext_copy_counts
  def self.synchronised = Primitive.cext_synchronised
end

# A `callback` is a hidden Array that names a C function and the word to pass it; see api/callbacks.py.
module RubyVM::CExtension::Support
  def self.block_call(receiver, name, arguments, keywords, callback)
    Primitive.cext_send(receiver, name, arguments, keywords) do |*values, &block|
      result = Primitive.cext_yield(callback, values, block)
      break result if Primitive.cext_has_broken(callback)
      result
    end
  end

  def self.new_proc(callback) = Proc.new { |*values, &block| Primitive.cext_yield(callback, values, block) }

  def self.with_rescue(body, handler, classes)
    Primitive.cext_run(body)
  rescue *classes => error
    handler && Primitive.cext_run(handler, error)
  end

  def self.with_ensure(body, cleanup)
    Primitive.cext_run(body)
  ensure
    Primitive.cext_run(cleanup)
  end

  def self.freeze_deeply(object, seen = {}.compare_by_identity)
    return object if Module === object || seen.key?(object)
    seen[object] = true
    parts = Hash === object ? object.flatten : Array === object || Struct === object ? object.to_a : []
    (parts + object.instance_variables.map { object.instance_variable_get(it) }).each { freeze_deeply(it, seen) }
    object.freeze
  end

  def self.exit_handler(callback) = proc { Primitive.cext_run(callback) }
  def self.sizer(callback, receiver, arguments) = -> { Primitive.cext_size(callback, receiver, arguments) }
end

class RubyVM::CExtension::Fatal < Exception; end
