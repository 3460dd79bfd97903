# Encoding's class-wide settings, which are fixed, and conversion between the three encodings.

class Encoding
  allocator nil
  undef self.new, clone

  def self.default_external = UTF_8
  def self.default_internal = nil
  def self.locale_charmap = "UTF-8"
  def self.name_list = list.flat_map(&:names)
  def self.aliases = list.flat_map { |encoding| encoding.names.drop(1).product([encoding.name]) }.to_h

  def self.default_external=(encoding)
    Primitive.raise(ArgumentError, "default external can not be nil") if encoding.nil?
    Primitive.unsupported("a default encoding other than UTF-8") unless find(encoding) == UTF_8
  end

  def self.default_internal=(encoding)
    self.default_external = encoding if encoding
  end

  def inspect = "#<Encoding:#{self == BINARY ? "BINARY (ASCII-8BIT)" : name}>".force_encoding(US_ASCII)
  def ascii_compatible? = true
  def dummy? = false
end

class Encoding::CompatibilityError < EncodingError; end
class Encoding::ConverterNotFoundError < EncodingError; end

class Encoding::UndefinedConversionError < EncodingError
  def error_char = @error_char
  def source_encoding = @source_encoding
  def destination_encoding = @destination_encoding
end

class Encoding::InvalidByteSequenceError < EncodingError
  def error_bytes = @error_bytes&.b
  def source_encoding = @source_encoding
  def destination_encoding = @destination_encoding
end

module RubyVM::Transcoding
  def self.find(name, source, target)
    Encoding.find(name)
  rescue ArgumentError
    Primitive.raise(Encoding::ConverterNotFoundError, "code converter not found (#{source} to #{target})")
  end

  # The three encodings have only ASCII in common, so every other character is replaced or refused.
  def self.convert(string, target, options)
    replacement = options[:replace] || (target == Encoding::UTF_8 ? "\uFFFD" : "?")
    string = string.scrub(options[:replace]) if options[:invalid] == :replace && string.encoding == target
    return string.force_encoding(target) if string.encoding == target || string.ascii_only?
    result = String.new(encoding: target)
    Primitive.string_valid_runs(string).each_slice(2) do |run, invalid|
      run.each_char { |char| result << (char.ascii_only? ? char : substitute(char, target, replacement, options)) }
      next unless invalid
      result << (options[:invalid] == :replace ? replacement : Primitive.encoding_error(invalid, target))
    end
    result
  end

  def self.substitute(char, target, replacement, options)
    return replacement if options[:undef] == :replace
    return format("&#x%X;", char.ord) if options[:xml]
    fallback = options[:fallback]&.[](char)
    fallback ? Primitive.to_str(fallback) : Primitive.encoding_error(char, target)
  end

  def self.decorate(string, options)
    newline = options[:newline] || %i[universal crlf cr lf].find { |kind| options[:"#{kind}_newline"] }
    string = string.gsub(/\r\n?/, "\n") if newline == :universal || newline == :lf
    string = string.gsub("\n", newline == :cr ? "\r" : "\r\n") if newline == :cr || newline == :crlf
    entities = { "&" => "&amp;", "<" => "&lt;", ">" => "&gt;", '"' => "&quot;", "'" => "&apos;" }
    case options[:xml]
    when nil then string
    when :text then string.gsub(/[&<>]/, entities)
    when :attr then "\"#{string.gsub(/[&<>"']/, entities)}\""
    else Primitive.raise(ArgumentError, "unexpected value for xml option: #{options[:xml]}")
    end
  end
end

class String
  def encode(target = encoding, source = encoding, **options)
    to = RubyVM::Transcoding.find(target, source, target)
    string = String.new(self, encoding: RubyVM::Transcoding.find(source, source, target))
    RubyVM::Transcoding.convert(RubyVM::Transcoding.decorate(string, options), to, options)
  end

  def encode!(*encodings, **options) = Primitive.check_frozen(self).replace(encode(*encodings, **options))

  def scrub(replacement = nil)
    runs = Primitive.string_valid_runs(self)
    result = runs.shift
    runs.each_slice(2) do |invalid, run|
      piece = replacement || (block_given? ? yield(invalid) : encoding == Encoding::UTF_8 ? "\uFFFD" : "?")
      unless (piece = Primitive.to_str(piece)).valid_encoding?
        Primitive.raise(ArgumentError, "replacement must be valid byte sequence '#{piece}'")
      end
      result << piece << run
    end
    result
  end

  def scrub!(replacement = nil, &block) = valid_encoding? ? self : replace(scrub(replacement, &block))
  def unicode_normalize(form = :nfc) = Primitive.string_normalized(self, form)
  def unicode_normalize!(form = :nfc) = replace(Primitive.string_normalized(self, form))
  def unicode_normalized?(form = :nfc) = self == Primitive.string_normalized(self, form)
end
