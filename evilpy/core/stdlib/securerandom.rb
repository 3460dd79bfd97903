# SecureRandom: numbers and tokens from the system's random bytes.

module SecureRandom
  class << self
    def random_bytes(count = nil) = Random.urandom(count || 16)
    alias bytes random_bytes
    def hex(count = nil) = random_bytes(count).unpack1("H*")
    def base64(count = nil) = [random_bytes(count)].pack("m0")
    def urlsafe_base64(count = nil, padding = false) = base64(count).tr("+/", "-_").delete(padding ? "" : "=")
    def alphanumeric(count = nil, chars: [*"A".."Z", *"a".."z", *"0".."9"]) = Array.new(count || 16) { chars[below(chars.size)] }.join

    def uuid
      digits = hex
      digits[12], digits[16] = "4", "89ab"[below(4)]
      digits.unpack("a8a4a4a4a12").join("-")
    end
    alias uuid_v4 uuid

    def random_number(limit = nil)
      return limit.begin + below(limit.size) if Range === limit && Integer === limit.begin && Integer === limit.end && limit.size > 0
      return limit.begin + random_number * (limit.end - limit.begin) if Range === limit
      return below(limit) if Integer === limit && limit > 0
      below(1 << 53).fdiv(1 << 53) * (limit && limit > 0 ? limit : 1)
    end
    alias rand random_number

    private

    def below(limit)
      bits = limit.bit_length
      loop do
        number = hex(bits / 8 + 1).to_i(16)[0, bits]
        return number if number < limit
      end
    end
  end
end
