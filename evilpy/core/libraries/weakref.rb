# WeakRef: a Delegator that does not keep its object alive.

class WeakRef < Delegator
  TARGETS = ::ObjectSpace::WeakMap.new
  private_constant :TARGETS

  def weakref_alive? = TARGETS.key?(self) ? true : nil
  def __setobj__(object) = TARGETS[self] = object

  def __getobj__
    object = TARGETS[self]
    TARGETS.key?(self) ? object : ::Kernel.raise(RefError, "Invalid Reference - probably recycled")
  end
end

class WeakRef::RefError < StandardError; end
