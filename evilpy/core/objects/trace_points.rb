# Which TracePoints are on, and the event that they are hearing of.
module RubyVM::Tracing
  def self.listeners = @listeners ||= []
  def self.current = @current || raise(RuntimeError, "access from outside")
  def self.reporting? = !@current.nil?

  def self.listen(point, events, handler, target)
    @listeners = [[point, events, handler, target], *listeners]
    Primitive.trace_events(*@listeners.flat_map { it[1] })
  end

  def self.forget(point)
    @listeners = listeners.reject { it[0].equal?(point) }
    Primitive.trace_events(*@listeners.flat_map { it[1] })
  end

  def self.dispatch(event, path, lineno, receiver, value, method_id, callee_id, defined_class)
    @current = {event:, path:, lineno:, receiver:, value:, method_id:, callee_id:, defined_class:}
    listeners.each do |point, events, handler, target|
      next if target && (target.original_name != method_id || target.owner != defined_class || event.start_with?("c_"))
      handler.call(point) if events.include?(event)
    end
  ensure
    @current = nil
  end

  def self.events_for(names)
    groups = {a_call: %i[call b_call c_call], a_return: %i[return b_return c_return]}
    known = %i[line class end raise] + groups.values.flatten
    return known if names.empty?
    names.flat_map do |name|
      raise TypeError, "wrong argument type #{name.class} (expected Symbol)" unless Symbol === name
      if %i[rescue script_compiled fiber_switch thread_begin thread_end].include?(name)
        raise NotImplementedError, "the event #{name} is not supported by evilpy"
      end
      groups[name] || (known.include?(name) ? name : raise(ArgumentError, "unknown event: #{name}"))
    end
  end

  def self.detail(name, *events)
    events.include?(current[:event]) ? current[name] : raise(RuntimeError, "not supported by this event")
  end

  def self.set_trace_func(function)
    raise TypeError, "trace_func needs to be Proc" unless function.nil? || Proc === function
    @function&.disable
    @function = function && TracePoint.trace(:line, :call, :return, :c_call, :c_return, :class, :end, :raise) do |point|
      owner = point.defined_class
      owner = owner.attached_object if owner&.singleton_class?
      function.call(point.event.name.tr("_", "-"), point.path, point.lineno, point.method_id, point.binding, owner)
    end
    function
  end
end

class TracePoint
  unsupported self.stat, self.allow_reentry, eval_script, instruction_sequence

  def self.trace(*events, &handler) = new(*events, &handler).tap(&:enable)

  def initialize(*events, &handler)
    @events = RubyVM::Tracing.events_for(events)
    @handler = handler || raise(ArgumentError, "must be called with a block")
  end

  def enabled? = RubyVM::Tracing.listeners.any? { it[0].equal?(self) }

  def enable(target: nil, target_line: nil, target_thread: nil, &block)
    if target_line || !(target.nil? || Method === target || UnboundMethod === target)
      raise NotImplementedError, "a TracePoint's target other than a method is not supported by evilpy"
    end
    @target = target
    switch_for(true, &block)
  end

  def disable(&block) = switch_for(false, &block)

  def event = RubyVM::Tracing.current[:event]
  def path = RubyVM::Tracing.current[:path]
  def lineno = RubyVM::Tracing.current[:lineno]
  def method_id = RubyVM::Tracing.current[:method_id]
  def callee_id = RubyVM::Tracing.current[:callee_id]
  def defined_class = RubyVM::Tracing.current[:defined_class]
  def self = RubyVM::Tracing.current[:receiver]
  def return_value = RubyVM::Tracing.detail(:value, :return, :b_return, :c_return)
  def raised_exception = RubyVM::Tracing.detail(:value, :raise)
  def binding = event.start_with?("c_") ? nil : Primitive.traced_binding

  def parameters
    RubyVM::Tracing.detail(:event, :call, :return, :b_call, :b_return, :c_call, :c_return)
    event.start_with?("c_") ? defined_class.instance_method(callee_id).parameters : Primitive.traced_parameters
  end

  def inspect
    return "#<TracePoint:#{enabled? ? "enabled" : "disabled"}>" unless RubyVM::Tracing.reporting?
    name = " '#{method_id}'" if %i[call return c_call c_return].include?(event)
    "#<TracePoint:#{event}#{name} #{path}:#{lineno}#{" in '#{method_id}'" if event == :line && method_id}>"
  end

  private

  def switch_for(on)
    was_on = enabled?
    switch(on)
    return was_on unless block_given?
    begin
      yield
    ensure
      switch(was_on)
    end
  end

  def switch(on)
    RubyVM::Tracing.forget(self)
    RubyVM::Tracing.listen(self, @events, @handler, @target) if on
  end
end
