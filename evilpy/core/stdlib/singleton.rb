# Singleton: a class with one instance.

module Singleton
  def self.included(klass)
    raise(TypeError, "Inclusion of the OO-Singleton module in module #{klass}") unless Class === klass
    klass.private_class_method(:new, :allocate)
    klass.extend(SingletonClassMethods)
  end

  def clone = raise(TypeError, "can't clone instance of singleton #{self.class}")
  def dup = raise(TypeError, "can't dup instance of singleton #{self.class}")
  def _dump(depth) = ""
end

module Singleton::SingletonClassMethods
  def instance = @singleton__instance__ ||= new
  def _load(text) = instance
  def clone = super.tap { it.instance_variable_set(:@singleton__instance__, nil) }
end
