"""CRuby's C API. The order of FUNCTIONS gives each its index, which the stubs in ruby.h pass."""

from __future__ import annotations

from evilpy.cext.api import (  # noqa: F401 (each declares its functions)
    arrays,
    callbacks,
    calls,
    data,
    definitions,
    encodings,
    errors,
    hashes,
    numbers,
    objects,
    records,
    strings,
    system,
    threads,
    variables,
)
from evilpy.cext.signatures import DECLARED

FUNCTIONS = sorted(DECLARED, key=lambda function: function.name)

_CLASSES = (
    "BasicObject Object Module Class Array Binding Complex Dir Encoding Enumerator FalseClass File Float Hash IO "
    "Integer Method NilClass Numeric Proc Random Range Rational Regexp Set String Struct Symbol Thread Time TrueClass "
    "UnboundMethod"
)
_ERRORS = (
    "Exception EOFError EncodingError FrozenError IOError IndexError Interrupt KeyError LoadError LocalJumpError "
    "NameError NoMethodError RangeError RegexpError RuntimeError ScriptError SecurityError StandardError StopIteration "
    "SyntaxError SystemCallError SystemExit ThreadError TypeError FloatDomainError"
)
# The global variables of the API, and the class that each holds.
CLASSES = {
    **{f"rb_c{name}": name for name in _CLASSES.split()},
    **{f"rb_m{name}": name for name in ("Kernel", "Comparable", "Enumerable", "Errno", "GC", "Math", "Process")},
    **{f"rb_e{name}": name for name in _ERRORS.split()},
    "rb_cMatch": "MatchData",
    "rb_eArgError": "ArgumentError",
    "rb_eEncCompatError": "Encoding::CompatibilityError",
    "rb_eFatal": "RubyVM::CExtension::Fatal",
    "rb_eMathDomainError": "Math::DomainError",
    "rb_eNoMatchingPatternError": "NoMatchingPatternError",
    "rb_eNoMemError": "NoMemoryError",
    "rb_eNotImpError": "NotImplementedError",
    "rb_eSignal": "SignalException",
    "rb_eSysStackError": "SystemStackError",
    "rb_eZeroDivError": "ZeroDivisionError",
}
