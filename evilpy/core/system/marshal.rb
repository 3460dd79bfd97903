# Marshal, in CRuby's format 4.8. Each object is a letter and its contents; one met again is a link to its number.

module Marshal
  MAJOR_VERSION = 4
  MINOR_VERSION = 8

  def self.dump(object, io = nil)
    bytes = RubyVM::MarshalWriter.new.dump(object)
    io ? io.write(bytes) && io : bytes
  end

  def self.load(source)
    Kernel.require "stringio"
    io = String === source ? StringIO.new(source.b) : source
    Primitive.raise(TypeError, "instance of IO needed") unless io.respond_to?(:getbyte)
    RubyVM::MarshalReader.new(io).load
  end
  singleton_class.alias_method :restore, :load
end

class RubyVM::MarshalWriter
  def dump(object)
    @bytes = "\x04\b".b
    @symbols = {}
    @objects = {}.compare_by_identity
    write(object)
    @bytes
  end

  private

  def write(object)
    return @bytes << (nil == object ? "0" : object ? "T" : "F") if nil == object || true == object || false == object
    return long("i", object) if Integer === object && object.bit_length < 31
    return symbol(object) if Symbol === object
    return long("@", @objects[object]) if @objects.key?(object)
    return time(object) if Time === object && !object.respond_to?(:marshal_dump, true)
    return custom(object) if object.respond_to?(:_dump, true) && !object.respond_to?(:marshal_dump, true)
    @objects[object] = @objects.size
    return instance("U", object) && write(object.__send__(:marshal_dump)) if object.respond_to?(:marshal_dump, true)
    case object
    when Integer then bignum(object)
    when Float then text("f", object.nan? ? "nan" : object.infinite? ? object.to_s.downcase.delete_suffix("inity") : digits(object))
    when Module then text(Class === object ? "c" : "m", name(object))
    when String then with_variables(object, encoding(object)) { subclass(object, String) && text('"', object) }
    when Regexp then with_variables(object, encoding(object)) { subclass(object, Regexp) && text("/", object.source) << (object.options & 255) }
    when Array then with_variables(object) { subclass(object, Array) && long("[", object.size) && object.each { write(it) } }
    when Hash then with_variables(object) { table(object) }
    when Struct, Data then with_variables(object) { instance("S", object) && pairs("", object.members.zip(object.deconstruct)) }
    when Range then instance("o", object) && pairs("", {excl: object.exclude_end?, begin: object.begin, end: object.end})
    when Exception then instance("o", object) && pairs("", {mesg: object.message, bt: object.backtrace, **variables(object)})
    when Rational then instance("U", object) && write([object.numerator, object.denominator])
    when Complex then instance("U", object) && write(object.rect)
    else plain(object)
    end
  end

  def plain(object)
    return instance("o", object) && pairs("", {"@hash": Hash.new(false).update(object.to_h { [it, true] })}) if Enumerable === object && Set === object
    Primitive.raise(TypeError, "no _dump_data is defined for class #{Primitive.class_of(object)}") unless Primitive.is_plain_object(object)
    instance("o", object) && pairs("", variables(object))
  end

  def long(letter, number)
    @bytes << letter
    return @bytes << ((number + 5 * (number <=> 0)) & 255) if number.between?(-123, 122)
    size = [(number.bit_length + 7) / 8, 1].max
    @bytes << ((number < 0 ? -size : size) & 255) << [number].pack("q<").byteslice(0, size)
  end

  def text(letter, string) = long(letter, string.bytesize) << string.b
  def digits(float) = float.to_s.sub(/\.0(?=e|\z)/, "").sub(/e\+?(-?)0*/, 'e\1')
  def pairs(letter, pairs) = long(letter, pairs.size) && pairs.each { |key, value| write(key) && write(value) }
  def variables(object) = object.instance_variables.to_h { [it, object.instance_variable_get(it)] }
  def encoding(string) = string.encoding == Encoding::BINARY ? {} : {E: string.encoding == Encoding::UTF_8}

  def bignum(number)
    words = number.abs.digits(1 << 16)
    long(number < 0 ? "l-" : "l+", words.size) << words.pack("v*")
  end

  def symbol(symbol)
    return long(";", @symbols[symbol]) if @symbols.key?(symbol)
    @symbols[symbol] = @symbols.size
    symbol.name.ascii_only? ? text(":", symbol.name) : text("I:", symbol.name) && pairs("", {E: true})
  end

  def name(klass)
    return klass.name if klass.name && !klass.name.start_with?("#")
    Primitive.raise(TypeError, "singleton class can't be dumped") if klass.singleton_class?
    Primitive.raise(TypeError, "can't dump anonymous #{Class === klass ? "class" : "module"} #{klass}")
  end

  def extensions(object)
    singleton = Primitive.existing_singleton(object) or return true
    Primitive.raise(TypeError, "singleton can't be dumped") unless singleton.instance_methods(false).empty?
    (singleton.included_modules - singleton.superclass.included_modules).each { @bytes << "e" && symbol(name(it).to_sym) }
  end

  def instance(letter, object) = extensions(object) && @bytes << letter && symbol(name(Primitive.class_of(object)).to_sym)
  def subclass(object, base) = object.instance_of?(base) ? extensions(object) : instance("C", object)

  def with_variables(object, all = {})
    all = all.merge(variables(object))
    @bytes << "I" unless all.empty?
    yield
    all.empty? || pairs("", all)
  end

  def table(hash)
    Primitive.raise(TypeError, "can't dump hash with default proc") if hash.default_proc
    subclass(hash, Hash)
    @bytes << "C" && symbol(:Hash) if hash.compare_by_identity?
    nil == hash.default ? pairs("{", hash) : pairs("}", hash) && write(hash.default)
  end

  # The fields in UTC, as bits of two words. What does not fit there goes into variables.
  def time(time)
    utc = time.getutc
    Primitive.unsupported("Marshalling a Time before 1900") if utc.year < 1900
    date = 1 << 31 | (time.utc? ? 1 << 30 : 0) | utc.year - 1900 << 14 | utc.month - 1 << 10 | utc.day << 5 | utc.hour
    nano = time.subsec * 1_000_000_000 % 1000
    rest = time.utc? ? {} : {offset: time.utc_offset}
    rest.update(nano_num: nano.numerator, nano_den: nano.denominator) unless nano == 0
    with_variables(time, {**rest, zone: time.zone&.encode(Encoding::US_ASCII)}) do
      instance("u", time) && text("", [date, utc.min << 26 | utc.sec << 20 | utc.usec].pack("VV"))
    end
    @objects[time] = @objects.size
  end

  def custom(object)
    string = object.__send__(:_dump, -1)
    Primitive.raise(TypeError, "_dump() must return string") unless String === string
    with_variables(string, encoding(string)) { instance("u", object) && text("", string) }
    @objects[object] = @objects.size
  end
end

class RubyVM::MarshalReader
  def initialize(io)
    @io = io
    @symbols = []
    @objects = []
  end

  def load
    major, minor = byte, byte
    return read if major == 4 && minor <= 8
    Primitive.raise(TypeError, "incompatible marshal file format (can't be read)\n\tformat version 4.8 required; #{major}.#{minor} given")
  end

  private

  # `base` is a subclass to make in place of String, Array or Hash.
  def read(base = nil, letter = byte.chr)
    case letter
    when "0" then nil
    when "T" then true
    when "F" then false
    when "i" then long
    when ":" then (@symbols << text.force_encoding(Encoding::UTF_8).to_sym)[-1]
    when ";" then @symbols[long] || Primitive.raise(ArgumentError, "bad symbol")
    when "@" then @objects.fetch(long) { Primitive.raise(ArgumentError, "dump format error (unlinked)") }
    when "I" then (letter = byte.chr) == "u" ? custom(true) : variables(read(base, letter))
    when "e" then constant(read).then { |mixin| read(base).extend(mixin) }
    when "C" then constant(read).then { |klass| klass == Hash ? read(base).compare_by_identity : read(klass) }
    when "f" then keep(text.then { {"nan" => Float::NAN, "inf" => Float::INFINITY, "-inf" => -Float::INFINITY}[it] || it.to_f })
    when "l" then keep((byte.chr == "-" ? -1 : 1) * bytes(long * 2).reverse.unpack1("H*").to_i(16))
    when "c", "m" then keep(constant(text.force_encoding(Encoding::UTF_8)))
    when '"' then keep((base || String).allocate.replace(text))
    when "/" then keep((base || Regexp).new(text.force_encoding(Encoding::UTF_8), byte))
    when "[" then keep((base || Array).allocate) { |array| long.times { array << read } }
    when "{", "}" then keep((base || Hash).allocate) { |hash| table(hash, letter) }
    when "S" then record(constant(read))
    when "o" then instance(constant(read))
    when "U" then marshalled(constant(read))
    when "u" then custom(false)
    else Primitive.raise(ArgumentError, "dump format error(0x#{letter.ord.to_s(16)})")
    end
  end

  def byte = @io.getbyte || Primitive.raise(ArgumentError, "marshal data too short")
  def text = bytes(long)
  def pairs = long.times.to_h { [read, read] }

  def bytes(count)
    data = @io.read(count)
    data&.bytesize == count ? data : Primitive.raise(ArgumentError, "marshal data too short")
  end

  def long
    first = (byte + 128) % 256 - 128
    return first - 5 * (first <=> 0) if first == 0 || first.abs > 4
    bytes(first.abs).reverse.unpack1("H*").to_i(16) - (first < 0 ? 256**-first : 0)
  end

  def constant(name)
    Object.const_defined?(name.to_s) ? Object.const_get(name.to_s) : Primitive.raise(ArgumentError, "undefined class/module #{name}")
  end

  # An object takes its number before its contents are read, since they may link back to it.
  def keep(object)
    @objects << object
    yield object if block_given?
    object
  end

  def keep_later
    index = @objects.size
    @objects << nil
    @objects[index] = yield
  end

  def table(hash, letter)
    long.times { hash[read] = read }
    hash.default = read if letter == "}"
  end

  def variables(object)
    long.times do
      name, value = read, read
      case name
      when :E then object.force_encoding(value ? Encoding::UTF_8 : Encoding::US_ASCII) if String === object
      when :mesg then Primitive.set_exception_message(object, value)
      when :bt then object.set_backtrace(value)
      else object.instance_variable_set(name, value) if name.start_with?("@")
      end
    end
    object
  end

  def record(klass)
    return keep(klass.allocate) { |struct| pairs.each { |member, value| struct[member] = value } } if klass < Struct
    keep(klass.allocate) { |data| Data.instance_method(:initialize).bind_call(data, **pairs) }
  end

  def instance(klass)
    return keep_later { klass.new(*pairs.values_at(:begin, :end, :excl)) } if klass <= Range
    return keep(klass.new) { |set| set.merge(pairs[:@hash].keys) } if klass < Enumerable && klass <= Set
    keep(klass.allocate) { variables(it) }
  end

  def marshalled(klass)
    return keep_later { Kernel.__send__(klass.name, *read) } if klass == Rational || klass == Complex
    keep(klass.allocate) { |object| object.__send__(:marshal_load, read) }
  end

  def custom(has_variables)
    klass = constant(read)
    return keep(time(klass, *text.unpack("VV"), has_variables ? pairs : {})) if klass <= Time
    keep(klass.__send__(:_load, has_variables ? variables(text) : text))
  end

  def time(klass, date, clock, rest)
    micro = clock[0, 20] + Rational(rest[:nano_num] || 0, (rest[:nano_den] || 1) * 1000)
    time = klass.utc(1900 + date[14, 16], date[10, 4] + 1, date[5, 5], date[0, 5], clock[26, 6], clock[20, 6], micro)
    rest.each { |name, value| time.instance_variable_set(name, value) if name.start_with?("@") }
    return time if date[30] == 1
    time.localtime(rest[:zone] && time.getlocal.utc_offset == rest[:offset] ? nil : rest[:offset])
  end
end
