# The tree of exception classes.

class NoMemoryError < Exception; end
class SecurityError < Exception; end
class SystemExit < Exception; end
class SystemStackError < Exception; end
class SignalException < Exception; end
class Interrupt < SignalException; end

# Under Exception, so that a bare rescue lets it through.
class HeapFault < Exception; end

class RubyVM; end
class RubyVM::InternalError < Exception; end

class ScriptError < Exception; end
class LoadError < ScriptError; end
class NotImplementedError < ScriptError; end
class SyntaxError < ScriptError; end

class StandardError < Exception; end
class ArgumentError < StandardError; end
class UncaughtThrowError < ArgumentError; end
class EncodingError < StandardError; end
class FiberError < StandardError; end
class IOError < StandardError; end
class EOFError < IOError; end
class IndexError < StandardError; end
class KeyError < IndexError; end
class StopIteration < IndexError; end
class LocalJumpError < StandardError; end
class NameError < StandardError; end
class NoMethodError < NameError; end
class NoMatchingPatternError < StandardError; end
class NoMatchingPatternKeyError < NoMatchingPatternError; end
class RangeError < StandardError; end
class FloatDomainError < RangeError; end
class RegexpError < StandardError; end
class RuntimeError < StandardError; end
class FrozenError < RuntimeError; end
class SystemCallError < StandardError; end
class ThreadError < StandardError; end
class TypeError < StandardError; end
class ZeroDivisionError < StandardError; end
