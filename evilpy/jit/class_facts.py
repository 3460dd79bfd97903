"""Lets the kernels that Ruby code inlines use what guards have shown, or what the profile suggests guarding for."""

from __future__ import annotations

from typing import Any

from evilpy.heap import numbers
from evilpy.jit.intrinsics import Unboxed
from evilpy.jit.ir import BOOL, Node
from evilpy.jit.kernels import Inliner
from evilpy.jit.operands import double, expect
from evilpy.jit.profile import BOXED
from evilpy.jit.translator import Translator
from evilpy.model import hierarchy


def use_class_facts(t: Translator) -> None:
    vm = t.vm

    def observe(node: Node) -> None:
        kind = t.expected.get(node, 0)
        if kind in t.tags or kind == vm.cFloat | BOXED:
            expect(t, node, t.expected.pop(node))

    def is_float(inliner: Inliner, heap: Any, value: Any) -> Any:
        if isinstance(value, Unboxed):
            return t.true
        observe(value)
        return t.const(t.kind(value) & ~BOXED == vm.cFloat, BOOL) if t.kind(value) else NotImplemented

    def float_value(inliner: Inliner, heap: Any, value: Any) -> Any:
        if isinstance(value, Unboxed):
            return value.number
        return double(t, value) if is_float(inliner, heap, value) is t.true else NotImplemented

    def class_of(inliner: Inliner, heap: Any, value: Any) -> Any:
        if isinstance(value, Unboxed):
            return t.const(vm.cFloat)
        if value in t.expected:
            expect(t, value, t.expected.pop(value))
        return t.value(t.kind(value) & ~BOXED) if t.kind(value) else NotImplemented

    def rely_on_chain(klass: Node) -> bool:
        if klass.op != "const" or not hierarchy.is_module(vm, klass.data):
            return False
        vm.caches.rely_on(klass.data, *hierarchy.chain(vm, klass.data))
        t.assert_version(klass.data)
        return True

    def inherits(inliner: Inliner, heap: Any, klass: Node, ancestor: Node) -> Any:
        if ancestor.op != "const" or not rely_on_chain(klass):
            return NotImplemented
        return t.const(hierarchy.inherits(vm, klass.data, ancestor.data), BOOL)

    def real_class(inliner: Inliner, heap: Any, klass: Node) -> Any:
        return t.value(hierarchy.real_class(vm, klass.data)) if rely_on_chain(klass) else NotImplemented

    def inlined(kernel: Any) -> Any:
        return lambda inliner, *arguments: inliner.inline(kernel, arguments)

    t.kernels.observe = observe
    t.kernels.intrinsics |= {
        numbers.is_float: is_float,
        numbers.float_value: float_value,
        hierarchy.class_of: class_of,
        hierarchy.inherits: inherits,
        hierarchy.real_class: real_class,
        hierarchy.is_kind_of: inlined(hierarchy.is_kind_of),
        hierarchy.obj_class: inlined(hierarchy.obj_class),
    }
