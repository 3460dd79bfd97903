# Singleton: a class with one instance.

module Singleton
  def self.included(klass)
    Primitive.raise(TypeError, "Inclusion of the OO-Singleton module in module #{klass}") unless Class === klass
    klass.private_class_method(:new, :allocate)
    klass.extend(SingletonClassMethods)
  end

  def clone = Primitive.raise(TypeError, "can't clone instance of singleton #{self.class}")
  def dup = Primitive.raise(TypeError, "can't dup instance of singleton #{self.class}")
end

module Singleton::SingletonClassMethods
  def instance = instance_variable_get(:@singleton__instance__) || instance_variable_set(:@singleton__instance__, new)
  def clone = super.tap { it.instance_variable_set(:@singleton__instance__, nil) }
end
