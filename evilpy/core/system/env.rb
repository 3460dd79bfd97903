# ENV, a plain object that acts as a Hash. What only reads goes to a Hash made for the occasion.

module RubyVM::Environment
  include Enumerable

  def [](name) = Primitive.environment_get(name)&.freeze

  def []=(name, value)
    Primitive.environment_set(name, value)
    value
  end
  alias store []=

  def fetch(name, default = Primitive.undefined)
    value = self[name] and return value
    return yield name if block_given?
    return default unless Primitive.is_undefined(default)
    Primitive.raise(KeyError, "key not found: #{name.inspect}", key: name, recv: self)
  end

  def delete(name)
    value = self[name]
    self[name] = nil
    !value && block_given? ? yield(name) : value
  end

  def update(*others)
    others.each { |other| other.each { |name, value| self[name] = value } }
    self
  end
  alias merge! update

  def clear = keys.each { delete(it) } && self
  def replace(other) = clear.update(other)
  def key?(name) = nil != self[name]
  alias has_key? key?
  alias include? key?
  alias member? key?
  def to_hash = Primitive.environment
  def to_s = "ENV"

  %i[each each_pair each_key each_value].each do |name|
    define_method(name) { |&block| block ? to_hash.__send__(name, &block) && self : to_enum(name) }
  end

  %i[keys values values_at key value? has_value? assoc rassoc size length empty? select filter reject slice except invert to_h inspect].each do |name|
    define_method(name) { |*arguments, &block| to_hash.__send__(name, *arguments, &block) }
  end

  Primitive.define_top_constant(:ENV, Object.new.extend(self))
end
