def counter(start, &block)
  count = start
  binding
end

scope = counter(10) { :from_block }
scope.eval("count += 1")
scope.local_variable_set(:extra, 5)
copy = scope.dup
copy.eval("only_here = count + extra")
p scope.local_variables, copy.local_variable_get(:only_here), scope.local_variable_defined?(:only_here)
p scope.eval("yield"), scope.local_variable_get(:block).class, scope.eval("__method__"), scope.receiver

eval("gone = 1")
p defined?(gone), eval("[__FILE__, __LINE__]", binding, "made_up.rb", 40)
p TOPLEVEL_BINDING.local_variable_get(:scope).equal?(scope)

class Safe
  CODE = 1234
  def initialize = @gold = 9
  def peek = proc { @gold }
end

p Safe.new.peek.binding.eval("@gold"), Safe.new.instance_eval("CODE + @gold"), Safe.class_eval("Module.nesting")
p 5.instance_eval("self + 1"), 5.instance_exec(2) { |other| self * other }
p((Safe.class_eval { CODE } rescue "a block keeps its own constants"))

Safe.class_eval <<~RUBY, "generated.rb", 7
  def open = caller_locations(0, 1).map { [it.path, it.lineno, it.label] }
  private
  def hidden = nil
RUBY
p Safe.new.open, Safe.private_instance_methods(false).sort

begin
  eval("1 +")
rescue SyntaxError => error
  p error.class
end
