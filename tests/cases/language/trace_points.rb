class Account
  attr_reader :total

  def deposit(amount, note = "none")
    @total = amount
    [1].each do |fee|
      @total -= fee
    end
    total
  end

  def refuse
    raise ArgumentError, "no"
  end

  define_method(:name) { "savings" }
end

account = Account.new
trace = TracePoint.new(:call, :return, :b_call, :b_return, :line, :raise, :class, :end) do |point|
  next unless point.path == __FILE__
  detail = case point.event
           when :return, :b_return then point.return_value
           when :raise then point.raised_exception
           when :call then point.parameters.map { |_, name| point.binding.local_variable_get(name) }
           end
  p [point.event, point.lineno, point.method_id, point.defined_class, detail]
end
p trace, trace.enable
account.deposit(10)
begin
  account.refuse
rescue ArgumentError
  account.name
end
class Account
  LIMIT = 5
end
p trace.disable, trace.enabled?

calls = []
TracePoint.new(:c_call, :c_return) { calls << [it.event, it.defined_class, it.method_id] }.enable { account.deposit(3) }
calls.each { p it }

targeted = TracePoint.new(:call) { p it.method_id, it.self.equal?(account) }
targeted.enable(target: Account.instance_method(:deposit)) { account.name && account.deposit(1) }
begin
  targeted.event
rescue RuntimeError => error
  p error
end

set_trace_func(proc { |event, _, line, id, _, owner| p [event, line, id, owner] if id == :deposit && event != "line" })
account.deposit(2)
set_trace_func(nil)
