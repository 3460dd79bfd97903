# What a Symbol does by asking its name.

class Symbol
  include Comparable
  undef self.new

  def length = Primitive.symbol_text(self).length
  def empty? = Primitive.symbol_text(self).empty?
  def encoding = Primitive.symbol_text(self).encoding
  def [](*arguments) = Primitive.symbol_text(self)[*arguments]
  def start_with?(*prefixes) = Primitive.symbol_text(self).start_with?(*prefixes)
  def end_with?(*suffixes) = Primitive.symbol_text(self).end_with?(*suffixes)
  def =~(pattern) = Primitive.symbol_text(self) =~ pattern
  def match(*arguments, &block) = Primitive.symbol_text(self).match(*arguments, &block)
  def match?(*arguments) = Primitive.symbol_text(self).match?(*arguments)
  def casecmp(other) = Symbol === other ? Primitive.symbol_text(self).casecmp(Primitive.symbol_text(other)) : nil
  def casecmp?(other) = Symbol === other ? Primitive.symbol_text(self).casecmp?(Primitive.symbol_text(other)) : nil
  def upcase(*options) = Primitive.symbol_text(self).upcase(*options).to_sym
  def downcase(*options) = Primitive.symbol_text(self).downcase(*options).to_sym
  def capitalize(*options) = Primitive.symbol_text(self).capitalize(*options).to_sym
  def swapcase(*options) = Primitive.symbol_text(self).swapcase(*options).to_sym
  def succ = Primitive.symbol_text(self).succ.to_sym

  alias size length
  alias slice []
  alias next succ
end
