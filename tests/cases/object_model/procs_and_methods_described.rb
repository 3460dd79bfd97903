def every(a, (b, c), d = 1, *e, f, g: 1, h:, **i, &j) = nil
def passing(...) = nil

%i[every passing].each { |name| p method(name).arity, method(name).parameters, method(name) }
[proc {}, proc { |a, b = 1| }, proc { |*a| }, proc { it }, ->(a, b = 1) {}, ->(k:) {}, :size.to_proc].each do |callable|
  p [callable.arity, callable.lambda?, callable.parameters]
end

add = ->(a, b, c) { a + b + c }
double = 2.method(:*)
p add.curry[1][2][3], add.curry.(1, 2).(3), (double >> double >> :to_s.to_proc).(3), (double << add).(1, 2, 3)
p [1, 2].map(&double), double.to_proc.arity, (add.curry(2) rescue $!.message)

module Tagged
  def label = "<#{super}>"
end

class Item
  attr_reader :price
  def label = "item"
  def respond_to_missing?(name, _) = name == :ghost
  def method_missing(name, *arguments) = name == :ghost ? arguments : super
end

class Book < Item
  def label = "book #{super}"
  alias title label
end

book = Book.new
kept = book.method(:title)
Book.remove_method(:label, :title)
p kept.call, kept.name, kept.original_name, kept.super_method.owner, Item.instance_method(:price)
p Tagged.instance_method(:label).bind_call(book), book.method(:ghost).call(1, 2), book.method(:label).unbind == Item.instance_method(:label)
p((kept.unbind.bind(Item.new) rescue $!.message))
