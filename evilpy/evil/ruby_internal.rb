# The Ruby half of RubyInternal.

module RubyInternal
  # evil.rb's guard for edits in several steps: no collection sees the heap between them.
  def self.critical
    was_disabled = GC.disable
    yield
  ensure
    GC.enable unless was_disabled
  end
end

# A struct, a union or an array at an address. Its members are methods, and keys for [] and []=.
class RubyInternal::View
  undef flags

  def method_missing(name, *arguments)
    setter = name.end_with?("=")
    return super unless arguments.size == (setter ? 1 : 0) && !name.start_with?("to_")
    setter ? self[name.to_s.chop] = arguments[0] : self[name]
  end

  def respond_to_missing?(name, include_private = false) = Primitive.has_member(self, name)
  def ==(other) = other.respond_to?(:to_int) && to_i == other.to_int
  def to_ptr = pointer_to(to_i)
  def ptr2ref = to_i.ptr2ref

  private

  def pointer_to(address)
    require "fiddle"
    Fiddle::Pointer.new(address)
  end
end

# A class's methods by name, over the bytes of its rb_id_table.
class RubyInternal::MethodTable
  include Enumerable

  def each
    return to_enum(:each) { size } unless block_given?
    keys.each { |name| yield [name, self[name]] }
    self
  end

  def key?(name) = !self[name].nil?
  def size = keys.size
  def empty? = keys.empty?
  def values = keys.map { |name| self[name] }
  def fetch(name) = self[name] || raise(KeyError.new("key not found: #{name.inspect}", receiver: self, key: name))
  def ==(other) = other.respond_to?(:to_int) && to_i == other.to_int
  def inspect = "#<m_tbl #{keys.inspect}>"

  alias each_pair each
  alias has_key? key?
  alias include? key?
  alias length size
  alias to_s inspect
end
