# Forwardable: methods that pass their call on to an instance variable, a constant or another method's result.

module Forwardable
  def self.source(accessor, method, name)
    target = accessor.match?(/\A[a-z_]\w*[?!]?\z/) && accessor.to_s != "self" ? "self.#{accessor}" : accessor
    call = method.match?(/\A\w+[?!]?\z/) ? "#{method}(...)" : "__send__(#{method.to_sym.inspect}, ...)"
    "def #{name}(...); #{target}.#{call}; end"
  end

  def def_instance_delegator(accessor, method, name = method)
    module_eval(Forwardable.source(accessor, method, name), __FILE__, __LINE__)
  end
  alias def_delegator def_instance_delegator

  def def_instance_delegators(accessor, *methods)
    methods.each { def_instance_delegator(accessor, it) unless it.match?(/\A__(send|id)__\z/) }
  end
  alias def_delegators def_instance_delegators

  def instance_delegate(table) = table.each { |methods, accessor| def_instance_delegators(accessor, *methods) }
  alias delegate instance_delegate
end

module SingleForwardable
  def def_single_delegator(accessor, method, name = method)
    instance_eval(Forwardable.source(accessor, method, name), __FILE__, __LINE__)
  end
  alias def_delegator def_single_delegator

  def def_single_delegators(accessor, *methods) = methods.each { def_single_delegator(accessor, it) }
  alias def_delegators def_single_delegators

  def single_delegate(table) = table.each { |methods, accessor| def_single_delegators(accessor, *methods) }
  alias delegate single_delegate
end
