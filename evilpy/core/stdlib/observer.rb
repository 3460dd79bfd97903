# Observable: tells its observers when it has changed.

module Observable
  def add_observer(observer, method = :update)
    raise(NoMethodError, "observer does not respond to `#{method}'") unless observer.respond_to?(method)
    (@observers ||= {})[observer] = method
  end

  def delete_observer(observer) = @observers&.delete(observer)
  def delete_observers = @observers&.clear
  def count_observers = @observers&.size || 0
  def changed(state = true) = @observer_state = state
  def changed? = @observer_state ? true : false

  def notify_observers(*arguments)
    return unless changed?
    @observers&.each { |observer, method| observer.__send__(method, *arguments) }
    @observer_state = false
  end
end
