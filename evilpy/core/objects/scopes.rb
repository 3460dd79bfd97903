# Only Kernel#binding and Proc#binding make a Binding.

class Binding
  undef self.new
  unsupported irb, implicit_parameters, implicit_parameter_get, implicit_parameter_defined?
end
