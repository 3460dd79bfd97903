# StringScanner: a byte position in a string, and the last match.

class StringScanner
  Version = "3.1.6" # the release of strscan whose behaviour this has

  def initialize(string, _ = nil, fixed_anchor: false)
    @fixed = fixed_anchor ? true : false
    self.string = string
  end

  def string = @string
  def fixed_anchor? = @fixed

  def string=(string)
    @string = Primitive.to_str(string)
    reset
    string
  end

  def concat(more)
    @string << Primitive.to_str(more)
    self
  end

  alias << concat

  # The position

  def pos = @position
  def charpos = @string.byteslice(0, @position).length
  def reset = jump(0)
  def terminate = jump(@string.bytesize)
  def eos? = @position >= @string.bytesize
  def rest? = !eos?
  def rest = peek(rest_size)
  def rest_size = eos? ? 0 : @string.bytesize - @position
  def beginning_of_line? = @position > @string.bytesize ? nil : @position == 0 || @string.getbyte(@position - 1) == 10
  def peek_byte = @string.getbyte(@position)

  def pos=(position)
    position = Primitive.to_long(position)
    position += @string.bytesize if position < 0
    Primitive.raise(RangeError, "index out of range") unless position.between?(0, @string.bytesize)
    @position = position
  end

  def peek(size)
    Primitive.raise(ArgumentError, "negative string size (or size too big)") if (size = Primitive.to_long(size)) < 0
    @string.byteslice(@position, size) || @string.byteslice(0, 0)
  end

  def unscan
    Primitive.raise(Error, "unscan failed: previous match record not exist") unless @end
    jump(@previous)
  end

  alias pointer pos
  alias pointer= pos=
  alias bol? beginning_of_line?

  # Matching

  def scan(pattern) = run(pattern, true, true, true)
  def skip(pattern) = run(pattern, true, true, false)
  def check(pattern) = run(pattern, true, false, true)
  def match?(pattern) = run(pattern, true, false, false)
  def scan_full(pattern, advance, give_text) = run(pattern, true, advance, give_text)
  def scan_until(pattern) = run(pattern, false, true, true)
  def skip_until(pattern) = run(pattern, false, true, false)
  def check_until(pattern) = run(pattern, false, false, true)
  def exist?(pattern) = run(pattern, false, false, false)
  def search_full(pattern, advance, give_text) = run(pattern, false, advance, give_text)
  def getch = take(Primitive.string_char_at(@string, @position)&.bytesize)
  def get_byte = take(eos? ? nil : 1)
  def scan_byte = get_byte&.getbyte(0)

  def scan_integer(base: 10)
    unless base == 10 || base == 16
      Primitive.raise(ArgumentError, "Unsupported integer base: #{base.inspect}, expected 10 or 16")
    end
    scan(base == 10 ? /[-+]?\d+/ : /[-+]?(?:0x)?\h+/)&.to_i(base)
  end

  # The last match

  def matched? = @end ? true : false
  def matched = @end && @string.byteslice(@start, @end - @start)
  def matched_size = @end && @end - @start
  def pre_match = @end && @string.byteslice(0, @start)
  def post_match = @end && @string.byteslice(@end..)
  def size = @end && (@match ? @match.size : 1)
  def captures = @end && (@match ? @match.captures : [])
  def values_at(*groups) = @end && groups.map { |group| self[group] }
  def named_captures = Regexp === @pattern ? @pattern.names.to_h { |name| [name, self[name]] } : {}

  def [](group)
    return unless @end
    is_name = String === group || Symbol === group
    group = Primitive.to_long(group) unless is_name
    return @match[group] if @match
    is_name ? Primitive.raise(IndexError, "undefined group name reference: #{group}") : [matched][group]
  end

  def inspect
    return "#<#{self.class} fin>" if eos?
    before = @position > 5 ? "...#{@string.b[@position - 5, 5]}" : @string.b[0, @position]
    after = rest_size > 5 ? "#{peek(5).b}..." : rest.b
    "#<#{self.class} #{@position}/#{@string.bytesize} #{"#{before.dump} " if @position > 0}@ #{after.dump}>"
  end

  private

  def jump(position)
    @position = position
    @end = nil
    self
  end

  def run(pattern, anchored, advance, give_text)
    @match = Primitive.scanner_match(@string, pattern, @position, anchored, @fixed)
    @pattern = pattern
    return @end = nil unless @match
    @previous = @position
    @start = Primitive.match_begin(@match)
    @end = Primitive.match_end(@match)
    @position = @end if advance
    give_text ? Primitive.string_bytes_at(@string, @previous, @end - @previous) : @end - @previous
  end

  def take(size)
    @match = @pattern = nil
    @previous = @start = @position
    @end = size && (@position += size)
    matched
  end
end

class StringScanner::Error < StandardError; end
