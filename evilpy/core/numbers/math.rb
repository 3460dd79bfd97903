# The Math module; its functions are in math.py.

module Math; end
class Math::DomainError < ArgumentError; end
