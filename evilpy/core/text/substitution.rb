# sub, gsub and scan. A block sees each match in $~.

class String
  def sub(pattern, replacement = Primitive.undefined, &block)
    copy = Primitive.string_copy(self)
    RubyVM::Substitution.run(copy, pattern, replacement, 1, &block) || copy
  end

  def sub!(pattern, replacement = Primitive.undefined, &block)
    result = RubyVM::Substitution.run(Primitive.check_frozen(self), pattern, replacement, 1, &block)
    result && Primitive.string_replace(self, result)
  end

  def gsub(pattern, replacement = Primitive.undefined, &block)
    return to_enum(:gsub, pattern) if Primitive.is_undefined(replacement) && !block_given?
    RubyVM::Substitution.run(self, pattern, replacement, -1, &block) || Primitive.string_copy(self)
  end

  def gsub!(pattern, replacement = Primitive.undefined, &block)
    Primitive.check_frozen(self)
    return to_enum(:gsub!, pattern) if Primitive.is_undefined(replacement) && !block_given?
    result = RubyVM::Substitution.run(self, pattern, replacement, -1, &block)
    result && Primitive.string_replace(self, result)
  end

  def scan(pattern)
    return Primitive.string_scan(self, pattern) unless block_given?
    matches = Primitive.string_matches(self, pattern, -1)
    index = 0
    while index < matches.size
      yield Primitive.match_scanned(Primitive.match_remember(matches[index]))
      index += 1
    end
    Primitive.match_remember(matches[-1])
    self
  end
end

module RubyVM::Substitution
  # A new string, or nil if nothing matched.
  def self.run(string, pattern, replacement, most, &block)
    if Primitive.is_undefined(replacement)
      Primitive.raise(ArgumentError, "wrong number of arguments (given 1, expected 1..2)") unless block_given?
      ask(string, pattern, most, &block)
    elsif (table = Primitive.check_hash(replacement))
      ask(string, pattern, most) { |text| table[text] }
    else
      Primitive.string_substitute(string, pattern, replacement, most)
    end
  end

  def self.ask(string, pattern, most)
    matches = Primitive.string_matches(string, pattern, most)
    size = Primitive.string_bytesize(string)
    result = Primitive.string_bytes_at(string, 0, 0)
    index = offset = 0
    while index < matches.size
      replacement = Primitive.as_string(yield(Primitive.match_text(Primitive.match_remember(matches[index]))))
      Primitive.raise(RuntimeError, "string modified") unless Primitive.string_bytesize(string) == size
      offset = Primitive.match_substitute(matches[index], result, offset, replacement)
      index += 1
    end
    Primitive.match_remember(matches[-1]) && Primitive.string_append(result, Primitive.string_bytes_at(string, offset, size))
  end
end
