# A Method as a function.

class Method
  allocator T_DATA
  undef self.new, self.allocate

  def to_proc
    method = self # instance_exec may give the lambda another self
    Primitive.mark_proc(->(*arguments, **keywords, &block) { method.call(*arguments, **keywords, &block) }, self)
  end

  def curry(count = nil) = to_proc.curry(count)
  def >>(other) = RubyVM::Procs.compose(self, RubyVM::Procs.callable(other), true)
  def <<(other) = to_proc << other
end

class UnboundMethod
  allocator T_DATA
  undef self.new, self.allocate
end

module RubyVM::Procs
  def self.missing(name) = ->(*arguments, **keywords, &block) { method_missing(name, *arguments, **keywords, &block) }
end
