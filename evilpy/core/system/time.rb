# Time: the nanoseconds since 1970, which are a Rational only if they must be, and a zone to show them in.
# The zone is nil for the local one, :utc, or an offset in seconds.

class Time
  include Comparable
  allocator T_DATA

  def self.now(**options) = new(**options)

  def self.at(seconds, fraction = 0, unit = :microsecond, **options)
    nanoseconds = Time === seconds ? seconds.__send__(:nanoseconds) : RubyVM::Clock.nanoseconds(seconds)
    nanoseconds += RubyVM::Clock.nanoseconds(fraction, RubyVM::Clock.unit(unit))
    zone = RubyVM::Clock.chosen_zone(**options) || (seconds.__send__(:shown_in) if Time === seconds)
    allocate.__send__(:set, nanoseconds, zone)
  end

  def self.utc(*fields) = allocate.__send__(:set, RubyVM::Clock.from_fields(:utc, *fields), :utc)
  def self.local(*fields) = allocate.__send__(:set, RubyVM::Clock.from_fields(nil, *fields), nil)
  singleton_class.alias_method :gm, :utc
  singleton_class.alias_method :mktime, :local

  def initialize(*fields, **options)
    fields = RubyVM::Clock.parse(fields[0]) if fields.size == 1 && String === fields[0]
    Primitive.raise(ArgumentError, "wrong number of arguments (given #{fields.size}, expected 0..7)") if fields.size > 7
    zone = fields[6] ? RubyVM::Clock.zone(fields[6]) : RubyVM::Clock.chosen_zone(**options)
    set(fields.empty? ? Primitive.time_now : RubyVM::Clock.from_fields(zone, *fields.first(6)), zone)
  end

  def to_i = nanoseconds.div(1_000_000_000)
  alias tv_sec to_i
  def to_f = nanoseconds.fdiv(1_000_000_000)
  def to_r = nanoseconds.to_r / 1_000_000_000
  def nsec = (nanoseconds % 1_000_000_000).floor
  alias tv_nsec nsec
  def usec = nsec / 1000
  alias tv_usec usec
  def subsec = RubyVM::Clock.simplest(to_r % 1)

  def sec = fields[0]
  def min = fields[1]
  def hour = fields[2]
  def day = fields[3]
  alias mday day
  def month = fields[4]
  alias mon month
  def year = fields[5]
  def wday = fields[6]
  def yday = fields[7]
  def to_a = fields + [dst?, zone]

  def sunday? = wday == 0
  def monday? = wday == 1
  def tuesday? = wday == 2
  def wednesday? = wday == 3
  def thursday? = wday == 4
  def friday? = wday == 5
  def saturday? = wday == 6

  def deconstruct_keys(keys)
    Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(keys)} (expected Array or nil)") unless nil == keys || Array === keys
    all = {year:, month:, day:, yday:, wday:, hour:, min:, sec:, subsec:, dst: dst?, zone:}
    keys ? all.slice(*keys) : all
  end

  def utc? = :utc == @zone
  alias gmt? utc?
  def utc_offset = utc? ? 0 : @zone || Primitive.local_zone(to_i)[0]
  alias gmt_offset utc_offset
  alias gmtoff utc_offset
  def dst? = !@zone && Primitive.local_zone(to_i)[1]
  alias isdst dst?
  def zone = utc? ? +"UTC" : (Primitive.local_zone(to_i)[2] unless @zone)

  def utc = utc? ? self : set(nanoseconds, :utc)
  alias gmtime utc
  def localtime(zone = nil) = zone || @zone ? set(nanoseconds, zone && RubyVM::Clock.zone(zone)) : self
  def getutc = dup.utc
  alias getgm getutc
  def getlocal(zone = nil) = dup.localtime(zone)

  def +(seconds)
    Primitive.raise(TypeError, "time + time?") if Time === seconds
    moved_to(nanoseconds + RubyVM::Clock.nanoseconds(seconds))
  end

  def -(other)
    return (nanoseconds - other.__send__(:nanoseconds)).fdiv(1_000_000_000) if Time === other
    moved_to(nanoseconds - RubyVM::Clock.nanoseconds(other))
  end

  def round(digits = 0) = rounded(digits, :round)
  def floor(digits = 0) = rounded(digits, :floor)
  def ceil(digits = 0) = rounded(digits, :ceil)

  def <=>(other) = (nanoseconds <=> other.__send__(:nanoseconds) if Time === other)
  def eql?(other) = (self <=> other) == 0
  def hash = nanoseconds.hash

  def strftime(pattern)
    fraction = nanoseconds % 1_000_000_000
    Primitive.format_time(pattern, to_i, fraction.numerator, fraction.denominator * 1_000_000_000, utc_offset, zone)
  end

  def to_s = ascii(utc? ? "%F %T UTC" : "%F %T %z")
  def ctime = ascii("%c")
  alias asctime ctime
  def xmlschema(digits = 0) = strftime("%FT%T#{".%#{digits}N" if digits > 0}#{utc? ? "Z" : "%:z"}")
  alias iso8601 xmlschema

  def inspect
    fraction = Integer === nanoseconds ? strftime(".%N").sub(/\.?0*\z/, "") : " #{subsec}"
    ascii("%F %T#{fraction} #{utc? ? "UTC" : utc_offset % 60 == 0 ? "%z" : strftime("%::z").delete(":")}")
  end

  private

  def nanoseconds = @nanoseconds || Primitive.raise(TypeError, "uninitialized #{Primitive.class_of(self)}")
  def shown_in = @zone
  def fields = Primitive.civil_fields(to_i + utc_offset)
  def ascii(pattern) = strftime(pattern).force_encoding(Encoding::US_ASCII)
  def moved_to(nanoseconds) = Time.allocate.__send__(:set, nanoseconds, @zone)
  def rounded(digits, method) = moved_to(to_r.__send__(method, digits || 0) * 1_000_000_000)

  def set(nanoseconds, zone)
    @nanoseconds = RubyVM::Clock.simplest(nanoseconds)
    @zone = zone
    self
  end
end

module RubyVM::Clock
  def self.simplest(number) = number.denominator == 1 ? number.numerator : number

  def self.nanoseconds(amount, unit = 1_000_000_000)
    return amount * unit if Integer === amount
    return amount.to_r * unit if Numeric === amount
    return Primitive.to_int(amount) * unit if amount.respond_to?(:to_int)
    Primitive.raise(TypeError, "can't convert #{Primitive.class_of(amount)} into an exact number")
  end

  def self.unit(name)
    case name
    when :millisecond then 1_000_000
    when :microsecond, :usec then 1000
    when :nanosecond, :nsec then 1
    else Primitive.raise(ArgumentError, "unexpected unit: #{name}")
    end
  end

  def self.chosen_zone(in: nil) = {in:}[:in]&.then { zone(it) }

  def self.zone(zone)
    Primitive.unsupported("A time zone object") if zone.respond_to?(:utc_to_local)
    return field(zone, -86_399..86_399, "utc_offset") unless String === zone
    return :utc if %w[UTC Z -00:00].include?(zone)
    hours = "YXWVUTSRQPONZABCDEFGHIKLM".index(zone) if zone.size == 1 # the military's letters
    return (hours - 12) * 3600 if hours
    match = /\A([-+])(\d\d)(?::?([0-5]\d)(?::?([0-5]\d))?)?\z/.match(zone)
    Primitive.raise(ArgumentError, %("+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset: #{zone})) unless match
    zone((match[2].to_i * 3600 + match[3].to_i * 60 + match[4].to_i) * "#{match[1]}1".to_i)
  end

  def self.field(value, range, name)
    number = String === value ? Integer(value, 10) : Primitive.to_int(value)
    range.cover?(number) ? number : Primitive.raise(ArgumentError, "#{name} out of range")
  end

  def self.month(month)
    index = %w[jan feb mar apr may jun jul aug sep oct nov dec].index(month.downcase) if String === month
    index ? index + 1 : field(month || 1, 1..12, "mon")
  end

  def self.from_fields(zone, year, month = nil, day = nil, hour = nil, minute = nil, second = nil, micro = nil, *rest)
    return from_fields(zone, second, minute, hour, day, month, year) if rest.size == 3 # as Time#to_a gives them
    seconds = Primitive.seconds_to_month(field(year, nil.., "year"), month(month))
    seconds += (field(day || 1, 1..31, "argument") - 1) * 86_400 + field(hour || 0, 0..24, "argument") * 3600
    seconds += field(minute || 0, 0..59, "min") * 60 + field(second || 0, 0..60, "sec")
    seconds -= :utc == zone ? 0 : zone || local_offset(seconds)
    field(micro, 0...1_000_000, "subsecx") if micro
    nanoseconds(seconds) + (micro ? nanoseconds(micro, 1000) : Numeric === second ? nanoseconds(second % 1) : 0)
  end

  # When the clocks change, an hour that comes twice means the second, and one that is skipped keeps the old offset.
  def self.local_offset(clock_reading)
    offsets = [-86_400, 86_400].map { |day| Primitive.local_zone(clock_reading + day)[0] }
    offsets.reverse.find { |offset| Primitive.local_zone(clock_reading - offset)[0] == offset } || offsets[0]
  end

  def self.parse(text)
    match = /\A(-?\d{4,})(?:-(\d\d)-(\d\d)[ T](\d\d):(\d\d):(\d\d(?:\.\d+)?) *(\S+)?)?\z/.match(text)
    Primitive.raise(ArgumentError, "no time information in #{text.inspect}") unless match
    match.captures.tap { |fields| fields[5] &&= simplest(fields[5].to_r) }
  end
end
