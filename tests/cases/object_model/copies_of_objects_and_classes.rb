class Sheet
  attr_accessor :rows, :a, :b, :c
  def initialize = (@rows, @a, @b, @c = [[1]], 1, 2, 3)

  def initialize_copy(other)
    super
    @rows = other.rows.map(&:dup)
  end
end

sheet = Sheet.new
def sheet.title = "mine"
sheet.extend(Comparable).freeze
[sheet.dup, sheet.clone, sheet.clone(freeze: false)].each do |copy|
  p [copy.frozen?, copy.respond_to?(:title), copy.is_a?(Comparable), copy.rows.equal?(sheet.rows), copy.c]
end

text = +"tagged"
text.instance_variable_set(:@tag, :kept)
p text.dup.instance_variable_get(:@tag), [1, :a, nil, 2.5].map(&:dup)

module Loud
  def greet = super.upcase
end

class Host
  WORD = "hello"
  @count = 7
  prepend Loud
  include Comparable
  def self.count = @count
  def greet = WORD
end

Guest = Host.dup
Guest.send(:remove_const, :WORD)
Guest.const_set(:WORD, "thanks")
p Guest.ancestors.first(4), Guest.count, Guest.new.greet, Host.new.greet, Guest.instance_method(:greet).super_method.owner

[-> { BasicObject.dup }, -> { Host.singleton_class.clone }, -> { 1.clone(freeze: false) }].each do |attempt|
  attempt.call
rescue TypeError, ArgumentError => error
  puts error.message
end
