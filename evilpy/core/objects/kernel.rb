# What every object can do.

class BasicObject
  def initialize = nil
  def !=(other) = self == other ? false : true

  private

  def singleton_method_added(name) = nil
end

class Module
  private

  def method_added(name) = nil
end
