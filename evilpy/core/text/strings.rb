# String's iterators. Those over characters walk a snapshot, so a block may change the string.

class String
  include Comparable
  unsupported crypt

  def each_byte
    return to_enum(:each_byte) { bytesize } unless block_given?
    offset = 0
    while offset < Primitive.string_bytesize(self)
      yield Primitive.string_getbyte(self, offset)
      offset += 1
    end
    self
  end

  def bytes
    return each_byte { |byte| yield byte } if block_given?
    bytes = []
    bytes << Primitive.string_getbyte(self, bytes.size) while bytes.size < Primitive.string_bytesize(self)
    bytes
  end

  def each_char
    return to_enum(:each_char) { size } unless block_given?
    snapshot = Primitive.string_snapshot(self)
    offset = 0
    while (char = Primitive.string_char_at(snapshot, offset))
      offset += Primitive.string_bytesize(char)
      yield char
    end
    self
  end

  def chars
    return each_char { |char| yield char } if block_given?
    chars = []
    offset = 0
    while (char = Primitive.string_char_at(self, offset))
      offset += Primitive.string_bytesize(char)
      chars << char
    end
    chars
  end

  def each_codepoint
    return to_enum(:each_codepoint) { size } unless block_given?
    each_char { |char| yield Primitive.string_ord(char) }
  end

  def codepoints(&block) = block_given? ? each_codepoint(&block) : chars.map { |char| Primitive.string_ord(char) }

  def each_grapheme_cluster(&block)
    return to_enum(:each_grapheme_cluster) { grapheme_clusters.size } unless block_given?
    grapheme_clusters(&block)
  end

  def grapheme_clusters(&block) = RubyVM::Pieces.give(self, Primitive.string_graphemes(self), &block)

  def each_line(separator = $/, chomp: false, &block)
    return to_enum(:each_line, separator, chomp: chomp) unless block_given?
    RubyVM::Pieces.give(self, Primitive.string_lines(self, separator, chomp), &block)
  end

  def lines(separator = $/, chomp: false, &block)
    RubyVM::Pieces.give(self, Primitive.string_lines(self, separator, chomp), &block)
  end

  def split(pattern = nil, limit = 0)
    fields = Primitive.string_split(self, Primitive.same(pattern, nil) ? $; : pattern, limit)
    block_given? ? RubyVM::Pieces.give(self, fields) { |field| yield field } : fields
  end

  def chomp(separator = $/) = Primitive.string_chomp(self, separator)
  def chomp!(separator = $/) = Primitive.string_chomp_in_place(self, separator)

  def upto(last, exclusive = false)
    return to_enum(:upto, last, exclusive) unless block_given?
    last = Primitive.to_str(last)
    current = Primitive.string_upto_next(self, last, exclusive, nil)
    while current
      following = Primitive.string_upto_next(self, last, exclusive, current)
      yield current
      current = following
    end
    self
  end
end

module RubyVM::Pieces
  # For the methods that return their pieces, or yield them if they have a block.
  def self.give(string, pieces)
    return pieces unless block_given?
    index = 0
    while index < pieces.size
      yield pieces[index]
      index += 1
    end
    string
  end
end
