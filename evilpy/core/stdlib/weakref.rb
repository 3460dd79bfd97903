# WeakRef: a Delegator that does not keep its object alive.

require "delegate"

class WeakRef < Delegator
  class RefError < StandardError; end

  TARGETS = ::ObjectSpace::WeakMap.new
  private_constant :TARGETS

  def weakref_alive? = TARGETS.key?(self) ? true : nil
  def __setobj__(object) = TARGETS[self] = object

  def __getobj__
    object = TARGETS[self]
    TARGETS.key?(self) ? object : ::Kernel.raise(RefError, "Invalid Reference - probably recycled")
  end
end
