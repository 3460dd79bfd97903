# Delegator: an object that passes on to another whatever it does not answer itself.

class Delegator < BasicObject
  # Kernel's public methods, less those that should describe the target. Its functions come through method_missing.
  kernel = ::Kernel.dup
  kernel.undef_method(:to_s, :inspect, :!~, :===, :<=>, :hash)
  kernel.undef_method(:flags, :swap, :become, :internal, :classification, :unfreeze) # evil names that a target may use
  kernel.undef_method(*kernel.private_instance_methods.grep_v(/\Ainitialize_|respond_to_missing/))
  include kernel

  def self.const_missing(name) = ::Object.const_get(name)

  def initialize(object) = __setobj__(object)
  def __getobj__ = ::Kernel.raise(::NotImplementedError, "need to define '__getobj__'")
  def __setobj__(object) = ::Kernel.raise(::NotImplementedError, "need to define '__setobj__'")

  def ==(other) = equal?(other) || __getobj__ == other
  def !=(other) = !equal?(other) && __getobj__ != other
  def eql?(other) = equal?(other) || other.eql?(__getobj__)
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
    answers = !equal?(target) && (!(::Kernel === target) || target.respond_to?(name))
    return target.__send__(name, ...) if answers
    ::Kernel.private_method_defined?(name) ? ::Kernel.instance_method(name).bind_call(self, ...) : super
  end

  def respond_to_missing?(name, private_too) = __getobj__ { return false }.respond_to?(name)
  def initialize_clone(original, freeze: nil) = __setobj__(original.__getobj__.clone(freeze:))
  def initialize_dup(original) = __setobj__(original.__getobj__.dup)
end

class SimpleDelegator < Delegator
  def __getobj__
    return @delegate_sd_obj if defined?(@delegate_sd_obj)
    defined?(yield) ? yield : ::Kernel.raise(::ArgumentError, "not delegated")
  end

  def __setobj__(object)
    ::Kernel.raise ::ArgumentError, "cannot delegate to self" if equal?(object)
    @delegate_sd_obj = object
  end
end

def DelegateClass(model, &block)
  klass = Class.new(SimpleDelegator)
  (model.public_instance_methods - klass.public_instance_methods).each do |name|
    klass.define_method(name) { |*arguments, **keywords, &body| __getobj__.__send__(name, *arguments, **keywords, &body) }
  end
  klass.class_eval(&block) if block
  klass
end
