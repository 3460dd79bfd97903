# Delegator: an object that passes on to another whatever it does not answer itself.

class Delegator < BasicObject
  include(Kernel.dup.tap do |kernel|
    kernel.undef_method(:to_s, :inspect, :!~, :===, :<=>, :hash)
    kernel.undef_method(*kernel.private_instance_methods.grep_v(/\Ainitialize_|respond_to_missing/))
  end)

  def self.const_missing(name) = ::Object.const_get(name)

  def initialize(object) = __setobj__(object)
  def __getobj__ = ::Kernel.raise(::NotImplementedError, "need to define '__getobj__'")
  def __setobj__(object) = ::Kernel.raise(::NotImplementedError, "need to define '__setobj__'")

  def ==(other) = Primitive.same(self, other) || __getobj__ == other
  def !=(other) = !Primitive.same(self, other) && __getobj__ != other
  def eql?(other) = Primitive.same(self, other) || other.eql?(__getobj__)
  def ! = !__getobj__
  def methods(all = true) = __getobj__.methods(all) | super
  def public_methods(all = true) = __getobj__.public_methods(all) | super

  def freeze
    __getobj__.freeze
    super
  end

  private

  def method_missing(name, ...)
    target = __getobj__ { self }
    answers = !Primitive.same(target, self) && (!(::Kernel === target) || target.respond_to?(name))
    return target.__send__(name, ...) if answers
    ::Kernel.private_method_defined?(name) ? ::Kernel.instance_method(name).bind_call(self, ...) : super
  end

  def respond_to_missing?(name, private_too) = __getobj__ { return false }.respond_to?(name)
  def initialize_clone(original, freeze: nil) = __setobj__(original.__getobj__.clone(freeze:))
  def initialize_dup(original) = __setobj__(original.__getobj__.dup)
end

class SimpleDelegator < Delegator
  def __getobj__
    return @target[0] if @target
    block_given? ? yield : ::Kernel.raise(::ArgumentError, "not delegated")
  end

  def __setobj__(object)
    ::Kernel.raise ::ArgumentError, "cannot delegate to self" if Primitive.same(self, object)
    @target = [object]
    object
  end
end

module Kernel
  private

  def DelegateClass(model, &block)
    klass = Class.new(Delegator)
    Primitive.borrow_methods(klass, SimpleDelegator, %i[__getobj__ __setobj__])
    (model.public_instance_methods - Delegator.public_instance_methods).each do |name|
      klass.define_method(name) { |*arguments, **keywords, &body| __getobj__.__send__(name, *arguments, **keywords, &body) }
    end
    klass.class_eval(&block) if block
    klass
  end
end
