# What every object can do, where that calls back into Ruby.

class BasicObject
  def initialize = nil

  # A bare == in the core library would ignore a patch to Integer#==.
  def !=(other) = __send__(:==, other) ? false : true

  private

  def singleton_method_added(name) = nil
  def singleton_method_removed(name) = nil
  def singleton_method_undefined(name) = nil
end

module Kernel
  def ===(other) = Primitive.same(self, other) || (self == other ? true : false)
  def !~(other) = self =~ other ? false : true

  def <=>(other) = (0 if Primitive.same(self, other) || !Primitive.equals_by_order(self) && self == other)

  def inspect
    return Primitive.inspect_variables(self, nil) if Primitive.recursing(:inspect_variables, self)
    begin
      Primitive.inspect_variables(self, Primitive.variables_to_inspect(self))
    ensure
      Primitive.done_recursing(:inspect_variables, self)
    end
  end

  def tap
    yield self
    self
  end

  def then
    return to_enum(:then) { 1 } unless block_given?
    yield self
  end
  alias yield_self then

  def respond_to?(name, private_too = false)
    return true if Primitive.has_method(self, name = Primitive.to_symbol(name), private_too)
    Primitive.has_method(self, :respond_to_missing?, true) && respond_to_missing?(name, private_too ? true : false) ? true : false
  end

  def respond_to_missing?(name, private_too) = false

  private

  def instance_variables_to_inspect = nil

  module_function

  def loop
    return to_enum(:loop) { Float::INFINITY } unless block_given?
    begin
      yield while true
    rescue StopIteration => stop
      stop.result
    end
  end

  def catch(tag = Object.new) = yield(tag)

  def throw(tag, value = nil)
    Primitive.throw_to_catch(tag, value)
    Primitive.raise(UncaughtThrowError, "uncaught throw #{Primitive.inspect(tag)}", tag: tag, value: value)
  end
end
