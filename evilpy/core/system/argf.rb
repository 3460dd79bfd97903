# ARGF: the files that ARGV names, read as one, or standard input if it names none.

class RubyVM::ARGF
  include Enumerable

  def file
    @file&.close if !ARGV.empty? && @file&.eof?
    @file = File.new(ARGV.shift) if !ARGV.empty? && (!@file || @file.closed?)
    @file && !ARGV.empty? && @file.eof? ? file : @file || $stdin
  end

  def gets(*arguments, chomp: false)
    line = chomp ? file.gets(*arguments, chomp:) : file.gets(*arguments)
    $. = @lineno = lineno + 1 if line
    line
  end

  def read
    text = file.read
    text << file.read until ARGV.empty?
    text
  end

  def filename = (@file || file).then { |current| File === current ? current.path : "-" }
  alias path filename
  def lineno = @lineno || 0
  def getc = file.getc
  def eof? = file.eof?
  def to_s = "ARGF"
  alias inspect to_s

  Primitive.borrow_methods(self, IO, %i[each each_line each_char readline readlines readchar])
  Primitive.define_top_constant(:ARGF, new)
end
