# The methods of Regexp and MatchData that yield, or are made of others.

class Regexp
  def self.compile(*arguments, **options) = new(*arguments, **options)

  def self.union(*patterns)
    patterns = Primitive.check_ary(patterns[0]) || patterns if patterns.size == 1
    return /(?!)/ if patterns.empty?
    return try_convert(patterns[0]) || Regexp.new(escape(patterns[0])) if patterns.size == 1
    sources = patterns.map { |pattern| try_convert(pattern)&.to_s || escape(pattern) }
    encodings = sources.map(&:encoding).uniq - [Encoding::US_ASCII]
    Primitive.raise(ArgumentError, "incompatible encodings: #{encodings.join(" and ")}") if encodings.size > 1
    Regexp.new(sources.join("|").force_encoding(encodings[0] || Encoding::US_ASCII))
  end

  # CRuby remembers where it has failed, which makes most patterns linear. The library that matches here does not.
  unsupported self.linear_time?

  def match(text, position = 0)
    match = Primitive.regexp_match(self, text, position)
    match && block_given? ? yield(match) : match
  end

  def ~ = self =~ (String === $_ ? $_ : nil)
  def names = named_captures.keys.map(&:dup)
  def casefold? = options & IGNORECASE != 0
  def fixed_encoding? = options & FIXEDENCODING != 0
end

class Regexp::TimeoutError < RegexpError; end

class MatchData
  undef self.new, self.allocate

  def names = regexp.names
  def begin(group) = offset(group)[0]
  def end(group) = offset(group)[1]
  def bytebegin(group) = byteoffset(group)[0]
  def byteend(group) = byteoffset(group)[1]
  def match_length(group) = match(group)&.length
  def named_captures(symbolize_names: false) = names.to_h { |name| [symbolize_names ? name.to_sym : name, self[name]] }
  def values_at(*keys) = keys.flat_map { |key| String === key || Symbol === key ? [self[key]] : to_a.values_at(key) }
  def hash = [string, regexp, byteoffset(0)].hash

  def ==(other)
    MatchData === other && string == other.string && regexp == other.regexp && byteoffset(0) == other.byteoffset(0)
  end

  def deconstruct_keys(keys)
    captures = named_captures(symbolize_names: true)
    return captures if keys.nil?
    Primitive.raise(TypeError, "wrong argument type #{keys.class} (expected Array)") unless Array === keys
    return {} if keys.size > captures.size
    known = keys.take_while do |key|
      Primitive.raise(TypeError, "wrong argument type #{key.class} (expected Symbol)") unless Symbol === key
      captures.key?(key)
    end
    captures.slice(*known)
  end

  alias eql? ==
end

class String
  def match(pattern, *position)
    match = Primitive.regexp_of(pattern).match(self, *position)
    match && block_given? ? yield(match) : match
  end
end
