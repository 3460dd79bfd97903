"""Variables and constants. A local is a node unless its frame's variables are on the heap, and a constant is folded."""

from __future__ import annotations

from typing import Any

from evilpy.heap.heap import STATE, WORD
from evilpy.heap.st import st_lookup
from evilpy.jit.control import by_kind, lowers, unprofiled
from evilpy.jit.frames import outliving
from evilpy.jit.ir import INT, Node
from evilpy.jit.ivars import existing_entry, expect_unfrozen, get_ivar, set_ivar
from evilpy.jit.operands import block_of, context, env_field, family, is_nil, likely_kinds, real
from evilpy.jit.snapshots import LOCALS, SELF, Activation, Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.model.caches import CONSTANTS
from evilpy.model.hierarchy import ext_of, is_module
from evilpy.vm import variables
from evilpy.vm.frames import block_to_proc
from evilpy.vm.instructions.variables import ConstantSite, IvarSite
from structs.ruby26 import CONST_DEPRECATED, CONST_PRIVATE, Qundef


def _scope(t: Translator) -> tuple[Activation | Node, int]:
    """The inlined frame or else the environment that holds the instruction's variable, and its slot there."""
    operand = t.activation.code.iseq.instructions[t.pc].operand
    slot, level = (operand, 0) if isinstance(operand, int) else operand
    activation = t.activation
    while level and activation.home:
        activation, level = activation.home, level - 1
    if not level:
        return activation.env or activation, slot
    assert activation.outer
    env = activation.outer
    for _ in range(level - 1):
        env = env_field(t, "env_parent", env)
    return env, slot


def _get(t: Translator) -> Operand:
    scope, slot = _scope(t)
    if isinstance(scope, Activation):
        value: Operand = t.path.slots[scope.level][LOCALS + slot]
        return value
    node = t.load(family(t, t.vm.env_locals, "local", slot), t.offset(scope, slot))
    if scope in t.samples:
        t.samples.setdefault(node, t.vm.env_locals[t.samples[scope] + slot * WORD])
    return node


def _set(t: Translator, value: Operand) -> None:
    scope, slot = _scope(t)
    if isinstance(scope, Activation):
        t.path.slots[scope.level][LOCALS + slot] = outliving(t, value, scope.level)
    else:
        t.store(family(t, t.vm.env_locals, "local", slot), t.offset(scope, slot), real(t, value))


@lowers("getlocal", "getblockparamproxy")
def getlocal(t: Translator, _: Any) -> None:
    t.replace(0, _get(t))


@lowers()
def setlocal(t: Translator, _: Any) -> None:
    _set(t, t.row[-1])
    t.row.pop()


@lowers()
def getblockparam(t: Translator, _: Any) -> None:
    block = _get(t)
    if isinstance(block, Virtual) and block.shape in ("block", "symbol"):
        t.replace(0, Virtual("proc", (block,)))
    else:
        t.replace(0, t.kernels.call(block_to_proc, real(t, block)))


@lowers()
def checkkeyword(t: Translator, slot: int) -> None:
    value = _get(t)
    if isinstance(value, Node) and value.type == INT:
        is_missing = t.op("eq", value, Qundef)
        _set(t, t.select(is_missing, t.nil, value))
        t.replace(0, t.negate(is_missing))
    else:
        t.replace(0, t.true)


def _for_self(t: Translator, arm: Any) -> None:
    owner = t.row[SELF]
    by_kind(t, owner, likely_kinds(t, owner, (seen[0] for seen in t.profile.seen)), arm)


@lowers()
def getinstancevariable(t: Translator, site: IvarSite) -> None:
    _for_self(t, lambda kind: t.replace(0, get_ivar(t, t.row[SELF], kind, site.name)))


@lowers()
def setinstancevariable(t: Translator, site: IvarSite) -> None:
    def arm(kind: int) -> None:
        set_ivar(t, t.row[SELF], kind, site.name, t.row[-1])
        t.row.pop()

    _for_self(t, arm)


def _global_entry(t: Translator, name: str) -> Node:
    vm = t.vm
    if name in variables.GLOBAL_GETTERS or variables.global_target(vm, name) != name:
        raise Generic
    alias = t.kernels.call(st_lookup, t.read(vm.vm_global_aliases, STATE), vm.intern(name))
    t.guard(t.op("eq", alias, Qundef), "kernel")
    return existing_entry(t, t.read(vm.vm_global_tbl, STATE), vm.intern(name))


@lowers()
def getglobal(t: Translator, name: str) -> None:
    t.replace(0, t.read(t.vm.entry_record, _global_entry(t, name)))


@lowers()
def setglobal(t: Translator, name: str) -> None:
    if name in variables.GLOBAL_SETTERS:
        raise Generic
    value = real(t, t.row[-1])
    t.store(t.field(t.vm.entry_record), _global_entry(t, name), value)
    t.row.pop()


def _class_variable(t: Translator, name: int) -> tuple[Node, Node]:
    """The module that has it, and its entry there. Any other that shares its variables must still lack it."""
    vm, cref = t.vm, context(t, t.activation, "cref")
    base = variables.cvar_base(vm, cref.data, probing=True) if cref.op == "const" else vm.cObject
    owners = variables.cvar_owners(vm, base, name)
    if base == vm.cObject or len(owners) != 1:
        raise Generic
    t.assert_version(base)
    for holder in variables.cvar_holders(vm, base):
        table = t.read(vm.ext_iv_tbl, t.kernels.call(ext_of, t.value(holder)))
        if holder in owners:
            entry = existing_entry(t, table, name)
        else:
            t.guard(t.op("eq", t.kernels.call(st_lookup, table, name), Qundef), "kernel")
    return t.value(owners[0]), entry


@lowers()
def getclassvariable(t: Translator, name: int) -> None:
    t.replace(0, t.read(t.vm.entry_record, _class_variable(t, name)[1]))


@lowers()
def setclassvariable(t: Translator, name: int) -> None:
    value = real(t, t.row[-1])
    owner, entry = _class_variable(t, name)
    expect_unfrozen(t, owner)
    t.store(t.field(t.vm.entry_record), entry, value)
    t.row.pop()


def _fold(t: Translator, consumed: int, entry: int, refused: int = 0) -> None:
    """A constant that is missing, deprecated or still to be autoloaded is the interpreter's business."""
    if not entry or t.vm.const_value[entry] == Qundef or t.vm.const_flag[entry] & (CONST_DEPRECATED | refused):
        raise Generic
    t.assert_version(CONSTANTS)
    t.replace(consumed, t.value(t.vm.const_value[entry]))


@lowers()
def opt_getconstant_path(t: Translator, site: ConstantSite) -> None:
    vm, cref = t.vm, context(t, t.activation, "cref")
    if cref.op == "const":
        _fold(t, 0, next(filter(None, (entry for _, entry in variables.search_places(vm, cref.data, site.name))), 0))
        return
    if site.state != vm.vm_global_constant_state[STATE]:
        unprofiled(t)
    t.guard(t.op("eq", t.read(vm.cref_serial, cref), site.scope), "kernel")
    t.assert_version(CONSTANTS)
    t.replace(0, t.value(site.value))


@lowers()
def getconstant(t: Translator, site: ConstantSite) -> None:
    vm, module = t.vm, t.row[-1]
    if not isinstance(module, Node) or module.op != "const" or module.type != INT or not is_module(vm, module.data):
        raise Generic
    t.assert_version(module.data)
    _fold(t, 1, variables.scoped_entry(vm, module.data, site.name)[1], CONST_PRIVATE)


@lowers()
def defined(t: Translator, question: tuple[str, object]) -> None:
    if question[0] != "yield":
        raise Generic
    t.replace(1, t.negate(is_nil(t, block_of(t, t.activation))))
