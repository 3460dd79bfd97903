# Making procs out of procs.

module Kernel
  module_function

  def proc(&block) = block || Primitive.raise(ArgumentError, "tried to create Proc object without a block")
end

class Proc
  unsupported ruby2_keywords

  def to_proc = self
  def parameters(lambda: nil) = Primitive.proc_parameters(self, nil == lambda ? lambda? : lambda)
  def >>(other) = RubyVM::Procs.compose(self, RubyVM::Procs.callable(other), lambda?)
  def <<(other) = RubyVM::Procs.compose(RubyVM::Procs.callable(other), self, Proc === other ? other.lambda? : true)

  def curry(count = nil)
    least = arity < 0 ? -arity - 1 : arity
    count = nil == count ? least : Primitive.to_long(count)
    Primitive.check_argument_count(self, count) if lambda?
    RubyVM::Procs.awaiting(self, count, [])
  end

  def dup
    copy = Primitive.copy_proc(self)
    copy.__send__(:initialize_dup, self)
    copy
  end

  def clone
    copy = Primitive.copy_proc(self)
    Primitive.copy_singleton(copy, self)
    copy.__send__(:initialize_clone, self)
    Primitive.freeze_clone(copy, self, nil)
  end
end

module RubyVM::Procs
  def self.callable(object)
    return object if Proc === object || Method === object || object.respond_to?(:call, true)
    Primitive.raise(TypeError, "callable object is expected")
  end

  def self.compose(first, second, strict)
    return ->(*arguments, **keywords, &block) { second.call(first.call(*arguments, **keywords, &block)) } if strict
    proc { |*arguments, **keywords, &block| second.call(first.call(*arguments, **keywords, &block)) }
  end

  def self.awaiting(function, count, given)
    return ->(*arguments, &block) { RubyVM::Procs.apply(function, count, given + arguments, &block) } if function.lambda?
    proc { |*arguments, &block| RubyVM::Procs.apply(function, count, given + arguments, &block) }
  end

  def self.apply(function, count, given, &block) = given.size >= count ? function.call(*given, &block) : awaiting(function, count, given)
end
