# dup and clone. Only clone keeps the singleton class and FL_FREEZE.

module Kernel
  def dup
    return self if Primitive.has_no_copies(self)
    copy = Primitive.blank_copy(self)
    copy.__send__(:initialize_dup, self)
    copy
  end

  def clone(freeze: nil)
    unless nil == freeze || true == freeze || false == freeze
      Primitive.raise(ArgumentError, "unexpected value for freeze: #{Primitive.class_of(freeze)}")
    end
    if Primitive.has_no_copies(self)
      Primitive.raise(ArgumentError, "can't unfreeze #{Primitive.class_of(self)}") if false == freeze
      return self
    end
    copy = Primitive.blank_copy(self)
    Primitive.copy_singleton(copy, self)
    nil == freeze ? copy.__send__(:initialize_clone, self) : copy.__send__(:initialize_clone, self, freeze: freeze)
    Primitive.freeze_clone(copy, self, freeze)
  end

  def initialize_dup(original)
    initialize_copy(original)
    self
  end

  def initialize_clone(original, freeze: nil)
    initialize_copy(original)
    self
  end
end
