"""The slots of Rational and Complex. Their arithmetic is Ruby, in rational.rb and complex.rb."""

from __future__ import annotations

from evilpy.heap.allocator import new_object
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import verify_type
from evilpy.vm.builtins import primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import FL_FREEZE, T_COMPLEX, T_RATIONAL


@primitive
@kernel
def new_rational(vm: Machine, klass: Value, numerator: Value, denominator: Value) -> Value:
    """The caller has reduced it."""
    rational = new_object(vm, T_RATIONAL | FL_FREEZE, klass)
    vm.RRational_num[rational] = numerator
    vm.RRational_den[rational] = denominator
    return rational


@primitive
@kernel
def new_complex(vm: Machine, klass: Value, real: Value, imaginary: Value) -> Value:
    number = new_object(vm, T_COMPLEX | FL_FREEZE, klass)
    vm.RComplex_real[number] = real
    vm.RComplex_imag[number] = imaginary
    return number


@primitive
@kernel
def rational_part(vm: Machine, rational: Value, wants_denominator: bool) -> Value:
    if vm.tampered:
        verify_type(vm, rational, T_RATIONAL)
    return vm.RRational_den[rational] if wants_denominator else vm.RRational_num[rational]


@primitive
@kernel
def complex_part(vm: Machine, number: Value, wants_imaginary: bool) -> Value:
    if vm.tampered:
        verify_type(vm, number, T_COMPLEX)
    return vm.RComplex_imag[number] if wants_imaginary else vm.RComplex_real[number]
