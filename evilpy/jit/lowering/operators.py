"""The opt_ instructions: machine arithmetic on fixnums and unboxed Floats, and the interpreter's own fast paths."""

from __future__ import annotations

import ast
from functools import partial

from evilpy.compiler.opcodes import SPECIALIZED
from evilpy.heap.values import FIXNUM_MAX, FIXNUM_MIN
from evilpy.jit import arithmetic
from evilpy.jit.control import MOST_KINDS, by_kind, choose, lowers
from evilpy.jit.frames import Arguments
from evilpy.jit.ir import BOOL, INT, Node
from evilpy.jit.lowering.arguments import gather
from evilpy.jit.lowering.calls import call_by_name, receiver_kinds, send, send_to
from evilpy.jit.operands import double, expect, likely_kinds, readable, real, truth
from evilpy.jit.profile import BOXED
from evilpy.jit.snapshots import Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.model.operators import class_bit
from evilpy.vm.instructions.operators import NEVER_REDEFINED, OperatorSite
from structs.ruby26 import Qundef

RELATIONS = {"==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE}
ON_FLOATS = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
ON_FIXNUMS = (*ON_FLOATS, *RELATIONS, "%", "&", "|")
EXACT_IN_FLOAT = 1 << 53
ONLY_READ = ("==", "!=", "+", "[]")  # operators whose fast paths keep neither operand


def is_intact(t: Translator, site: OperatorSite, *class_names: str) -> bool:
    """Whether the operator is not redefined for these classes. It cannot become so without their versions changing."""
    vm = t.vm
    if (vm.vm_redefined_flag[site.flag] | vm.vm_redefined_flag[site.also_flag]) & sum(map(class_bit, class_names)):
        return False
    for name in class_names if site.flag != NEVER_REDEFINED else ():
        t.assert_version(getattr(vm, f"c{name}"))
    return True


@lowers(*(name for name in SPECIALIZED.values() if name != "opt_not"))
def operator(t: Translator, site: OperatorSite) -> None:
    left = t.top(site.argc + 1)[0]
    kinds = receiver_kinds(t, left)
    if not kinds and site.argc == 1 and site.info.name in "+-" and t.kind(t.row[-1]) == t.vm.cInteger:
        kinds = [t.vm.cInteger]  # a counter that has not counted yet
    if len(kinds) > MOST_KINDS:
        send(t, site)
    else:
        by_kind(t, left, kinds, partial(_on_receiver, t, site))


def _on_receiver(t: Translator, site: OperatorSite, kind: int) -> None:
    vm, name = t.vm, site.info.name
    if kind == vm.cInteger | BOXED:
        raise Generic
    if kind & ~BOXED in (vm.cInteger, vm.cFloat) and name in ON_FIXNUMS:
        paired = [seen[1] for seen in t.profile.seen if seen[0] | BOXED == kind | BOXED]
        kinds = likely_kinds(t, t.row[-1], paired or (seen[1] for seen in t.profile.seen))
        by_kind(t, t.row[-1], kinds, partial(_on_numbers, t, site, kind))
    elif not _on_virtual(t, site):
        _by_class(t, site, kind)


def _on_numbers(t: Translator, site: OperatorSite, kind: int, other_kind: int) -> None:
    vm, name = t.vm, site.info.name
    left, right = t.top(2)
    if other_kind == vm.cInteger | BOXED:
        raise Generic
    if kind == other_kind == vm.cInteger:
        if is_intact(t, site, "Integer"):
            return t.replace(2, on_fixnums(t, name, left, right))
    else:
        is_numeric = other_kind & ~BOXED in (vm.cInteger, vm.cFloat) and (name in ON_FLOATS or name in RELATIONS)
        if is_numeric and is_intact(t, site, "Integer", "Float"):
            return t.replace(2, on_floats(t, name, left, right))
    return send_to(t, site, gather(t, site), kind)


def on_fixnums(t: Translator, name: str, left: Node, right: Node) -> Node:
    """The tag stays on: 2a+1 plus 2b is 2(a+b)+1, and overflows a word exactly when a+b is no fixnum."""
    if name in RELATIONS:
        return arithmetic.compare(t, RELATIONS[name], left, right)
    if name in "&|":
        result = t.op("and" if name == "&" else "or", left, right)
    elif name in "+-":
        result = _checked(t, "add" if name == "+" else "sub", left, t.op("sub", right, 1))
    elif name == "*":
        result = t.op("or", _checked(t, "mul", t.op("sub", left, 1), t.op("ashr", right, 1)), 1)
    else:
        number = arithmetic.divide(t, t.op("ashr", left, 1), t.op("ashr", right, 1), name == "%")
        if name == "/" and not (right.op == "const" and right.data > 0):
            t.guard(t.op("slt", number, FIXNUM_MAX + 1), "overflow")
        result = arithmetic.tag(t, number)
    return t.value(result.data) if result.op == "const" else t.know(result, t.vm.cInteger)


def _checked(t: Translator, name: str, left: Node, right: Node) -> Node:
    if left.op == right.op == "const":
        result = t.op(name, left, right)
        t.guard(t.const(FIXNUM_MIN <= result.data >> 1 <= FIXNUM_MAX, BOOL), "overflow")
        return result
    pair = t.pure("intrinsic", "{i64, i1}", left, right, data=f"llvm.s{name}.with.overflow.i64")
    t.guard(t.negate(t.pure("extractvalue", BOOL, pair, data=1)), "overflow")
    return t.pure("extractvalue", INT, pair, data=0)


def on_floats(t: Translator, name: str, left: Node, right: Node) -> Node:
    if name in ON_FLOATS:
        return t.op(ON_FLOATS[name], double(t, left), double(t, right))
    for operand in (left, right):
        if t.kind(operand) == t.vm.cInteger:  # Ruby compares the two kinds exactly
            number = t.op("ashr", operand, 1)
            t.guard(
                t.op("and", t.op("slt", number, EXACT_IN_FLOAT), t.op("slt", t.const(-EXACT_IN_FLOAT), number)),
                "kernel",
            )
    return arithmetic.compare(t, RELATIONS[name], double(t, left), double(t, right))


def _on_virtual(t: Translator, site: OperatorSite) -> bool:
    array, *arguments = t.top(site.argc + 1)
    if not isinstance(array, Virtual) or array.shape != "array":
        return False
    count, result = len(array.parts), None
    match site.info.name, *arguments:
        case ("length" | "size",):
            result = t.value(count << 1 | 1)
        case ("empty?",):
            result = t.const(not count, BOOL)
        case "[]", Node(op="const") as index if t.kind(index) == t.vm.cInteger:
            return _answer(t, site, array.parts[index.data >> 1] if -count <= index.data >> 1 < count else t.nil)
    return result is not None and _answer(t, site, result)


def _answer(t: Translator, site: OperatorSite, result: Operand) -> bool:
    if not is_intact(t, site, "Array"):
        return False
    t.replace(site.argc + 1, result)
    return True


def _by_class(t: Translator, site: OperatorSite, kind: int) -> None:
    vm = t.vm
    path, _ = site.fast_paths.get(kind & ~BOXED, (None, 0))
    call = partial(send_to, t, site, kind=kind)
    if not path or not is_intact(t, site, vm.operators.classes[kind & ~BOXED]):
        return call(gather(t, site))
    count = site.argc + 1
    only_reads = site.info.name in ONLY_READ or kind == vm.cString
    operands = [real(t, t.top(count)[0]) if site.info.name == "<<" else readable(t, t.top(count)[0])]
    operands += [(readable if only_reads else real)(t, t.top(count)[index]) for index in range(1, count)]
    t.way()
    t.expect_profiled()
    result = t.kernels.inline(path, [vm, *operands])
    t.expected = {}
    is_answered = t.negate(t.op("eq", result, Qundef))
    if t.outcome(is_answered) is None and not t.fallback:
        t.guard(is_answered, "kernel")
    answered, called = partial(t.replace, count, result), lambda: call(gather(t, site))
    return choose(t, [(lambda: is_answered, answered), (lambda: t.true, called)], "")


@lowers()
def opt_not(t: Translator, site: OperatorSite) -> None:
    vm, value = t.vm, t.row[-1]
    is_boolean = isinstance(value, Node) and value.type == BOOL

    def arm(kind: int) -> None:
        name = vm.operators.classes.get(kind)
        if kind in (vm.cNilClass, vm.cTrueClass, vm.cFalseClass) and name and is_intact(t, site, name):
            t.replace(1, t.const(kind != vm.cTrueClass, BOOL))
        else:
            send_to(t, site, gather(t, site), kind)

    if site.flag == NEVER_REDEFINED or (is_boolean and is_intact(t, site, "TrueClass", "FalseClass")):
        t.replace(1, t.negate(truth(t, value)))
    else:
        by_kind(t, value, receiver_kinds(t, value), arm)


@lowers()
def opt_newarray_send(t: Translator, operand: tuple[int, OperatorSite]) -> None:
    """`[a, b].max` and `min`: a choice among numbers of one kind, or else the method on an array that is never made."""
    vm, (count, site) = t.vm, operand
    if site.info.name not in ("max", "min") or not count or not is_intact(t, site, "Array"):
        raise Generic
    values, seen = t.top(count), {kind for kinds in t.profile.seen for kind in kinds}
    kinds = {kind for value in values for kind in likely_kinds(t, value, seen)}
    is_float = {kind & ~BOXED for kind in kinds} == {vm.cFloat}
    if kinds != {vm.cInteger} and not is_float:
        array = Virtual("array", tuple(values))
        return call_by_name(t, site.name, False, vm.cArray, array, Arguments([], {}, t.nil, count))
    for value in values:
        expect(t, value, t.kind(value) or max(kinds))
    best, *others = (double(t, value) for value in values) if is_float else values
    for value in (best, *others) if is_float else ():
        t.guard(arithmetic.compare(t, ast.Eq, value, value), "kernel")  # NaN has rules of its own
    for value in others:
        best = t.select(arithmetic.compare(t, ast.Gt if site.info.name == "max" else ast.Lt, value, best), value, best)
    return t.replace(count, best if is_float else t.know(best, vm.cInteger))
