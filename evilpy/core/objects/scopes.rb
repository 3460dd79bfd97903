# Only Kernel#binding and Proc#binding make a Binding.

class Binding
  undef self.new
  unsupported irb
end
