# Observable: tells its observers when it has changed.

module Observable
  def add_observer(observer, method = :update)
    Primitive.raise(NoMethodError, "observer does not respond to `#{method}'") unless observer.respond_to?(method)
    (@observers ||= {})[observer] = method
  end

  def delete_observer(observer) = @observers&.delete(observer)
  def delete_observers = @observers&.clear
  def count_observers = @observers&.size || 0
  def changed(state = true) = @changed = state
  def changed? = @changed ? true : false

  def notify_observers(*arguments)
    return unless changed?
    @observers&.each { |observer, method| observer.__send__(method, *arguments) }
    @changed = false
  end
end
