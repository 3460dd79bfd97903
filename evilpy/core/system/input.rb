# Reading from an IO, and from the files that ARGV names.

class IO
  def read(length = nil, buffer = nil)
    data = Primitive.stream_read(self, length)
    buffer&.replace(data || "")
    data && (buffer || data)
  end

  def gets(separator = $/, limit = nil, chomp: false)
    separator, limit = $/, separator if Integer === separator
    line = Primitive.stream_line(self, separator, limit || -1, chomp)
    $. = @lineno = lineno + 1 if line
    $_ = line
  end

  def each_line(*arguments, chomp: false)
    return to_enum(:each_line, *arguments, chomp:) unless block_given?
    Primitive.raise(ArgumentError, "invalid limit: 0 for each_line") if 0 == arguments[-1]
    while (line = gets(*arguments, chomp:))
      yield line
    end
    self
  end
  alias each each_line

  def readlines(*arguments, chomp: false)
    lines = []
    each_line(*arguments, chomp:) { |line| lines << line }
    lines
  end

  def each_char
    return to_enum(:each_char) unless block_given?
    yield getc until eof?
    self
  end

  def each_byte
    return to_enum(:each_byte) unless block_given?
    yield getbyte until eof?
    self
  end

  def getc = Primitive.stream_line(self, nil, 1, false)
  def getbyte = Primitive.stream_read(self, 1)&.getbyte(0)
  def readline(*arguments, chomp: false) = gets(*arguments, chomp:) || Primitive.raise(EOFError, "end of file reached")
  def readpartial(length, buffer = nil) = read(length, buffer) || Primitive.raise(EOFError, "end of file reached")
  alias sysread readpartial
  def readchar = getc || Primitive.raise(EOFError, "end of file reached")
  def readbyte = getbyte || Primitive.raise(EOFError, "end of file reached")
  def ungetc(text) = Primitive.stream_unread(self, Integer === text ? text.chr(Encoding::UTF_8) : text)
  def ungetbyte(byte) = Primitive.stream_unread(self, Integer === byte ? (byte & 255).chr : byte)
  def lineno = @lineno || 0

  def lineno=(number)
    @lineno = Primitive.to_long(number)
  end

  def rewind
    @lineno = 0
    seek(0)
  end

  def binmode = set_encoding(Encoding::BINARY)
  def binmode? = @binary ? true : false
  def external_encoding = @binary ? Encoding::BINARY : Encoding::UTF_8
  def internal_encoding = nil

  def set_encoding(encoding, internal = nil, **options)
    @binary = Encoding.find(encoding.to_s.partition(":")[0]) == Encoding::BINARY if encoding
    self
  end
end

module Kernel
  module_function

  def gets(*arguments, chomp: false) = ARGF.gets(*arguments, chomp:)
  def readline(*arguments, chomp: false) = ARGF.readline(*arguments, chomp:)
  def readlines(*arguments, chomp: false) = ARGF.readlines(*arguments, chomp:)
end
