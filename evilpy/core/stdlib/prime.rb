# Prime: the prime numbers in order, and factoring by trial division.

require "singleton"

class Prime
  include Enumerable
  include Singleton

  # With these witnesses, the Miller-Rabin test is exact below the limit.
  WITNESSES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41].freeze
  WITNESS_LIMIT = 3_317_044_064_679_887_385_961_981
  private_constant :WITNESSES, :WITNESS_LIMIT

  class << self
    include Enumerable

    %i[each prime? include? prime_division int_from_prime_division].each do |name|
      define_method(name) { |*arguments, &block| instance.public_send(name, *arguments, &block) }
    end
  end

  def initialize = @primes = [2, 3, 5, 7]

  def each(limit = nil)
    return to_enum(:each, limit) { Float::INFINITY unless limit } unless block_given?
    (0..).each do |index|
      sieve_further while index == @primes.size
      return if limit && @primes[index] > limit
      yield @primes[index]
    end
  end

  def include?(number) = Integer === number && prime?(number)

  def prime?(number)
    raise ArgumentError, "Expected an integer, got #{number}" unless Integer === number
    return WITNESSES.include?(number) if number < 2 || WITNESSES.any? { number % it == 0 }
    return true if number < 43 * 43
    WITNESSES.none? { exposes?(it, number) } && (number < WITNESS_LIMIT || prime_division(number) == [[number, 1]])
  end

  def prime_division(number)
    raise ZeroDivisionError if number == 0
    factors = number < 0 ? [-1] : []
    rest, divisor = number.abs, 2
    while divisor * divisor <= rest
      next divisor += divisor == 2 ? 1 : 2 unless rest % divisor == 0
      factors << divisor
      rest /= divisor
    end
    (rest > 1 ? factors << rest : factors).tally.to_a
  end

  def int_from_prime_division(powers) = powers.inject(1) { |product, (prime, power)| product * prime**power }

  private

  def exposes?(witness, number)
    odd = number - 1
    odd >>= 1 while odd.even?
    power = witness.pow(odd, number)
    return false if power == 1
    while odd < number - 1
      return false if power == number - 1
      power, odd = power.pow(2, number), odd * 2
    end
    true
  end

  def sieve_further
    low = @primes.last + 1
    is_prime = Array.new([low, 100_000].min, true)
    @primes.each do |prime|
      break if prime * prime >= low + is_prime.size
      (-low % prime).step(is_prime.size - 1, prime) { is_prime[it] = false }
    end
    is_prime.each_index { @primes << low + it if is_prime[it] }
  end
end

class Integer
  def self.each_prime(limit, &) = Prime.each(limit, &)
  def self.from_prime_division(powers) = Prime.int_from_prime_division(powers)
  def prime? = Prime.instance.prime?(self)
  def prime_division = Prime.instance.prime_division(self)
end
