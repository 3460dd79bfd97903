"""The state of a running VM that is not in its heap's objects, as plain data: caches, serials, scopes and frames."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from evilpy.api.ref import Ref
from evilpy.api.vm import VM
from evilpy.compiler.disassembly import describe
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.pages import is_object
from evilpy.heap.values import WORD_MASK, has_type, is_imemo
from evilpy.model.hierarchy import children, ext_of, is_module
from evilpy.model.methods import PRIVATE, PROTECTED, PUBLIC
from evilpy.model.operators import FLAG_SIZE
from evilpy.ui.results import CallCache, CallCaches, Excerpt, Frames, Pause, Scope, Serial, Serials
from evilpy.vm.backtraces import qualified_name
from evilpy.vm.code import Code
from evilpy.vm.evaluation import binding_data
from evilpy.vm.frames import ENV_LOCALS, Frame, cref_chain, env_chain
from evilpy.vm.instructions.calls import CallSite
from evilpy.vm.machine import Machine
from structs.evilvm import CREF_PUSHED_BY_EVAL, CREF_SINGLETON, IMEMO_MENT
from structs.ruby26 import T_CLASS, Qundef
lazy from evilpy.inspection.results import Operators, Summary

VISIBILITIES = {PUBLIC: "public", PRIVATE: "private", PROTECTED: "protected"}
LINES_AROUND = 2
MOST_FRAMES = 30


def _summary(vm: VM, value: Value) -> Summary:
    return vm.inspector.summary(value & WORD_MASK)


def operators(vm: VM) -> Operators:
    """The heap tells which method stands there now. Only the VM knows where each bit was set."""
    result = vm.inspector.operators()
    for each in result.redefined:
        word = result.address + result.flags.index(each.flag) * FLAG_SIZE
        writes = [edit for edit in vm.journal if edit.address - FLAG_SIZE < word < edit.address + len(edit.after)]
        if place := vm.machine.operators.set_by.get((each.class_name, each.flag)):
            now = "" if place in each.set_by else f", and the method is now {each.set_by or 'undefined'}"
            each.set_by = f"set at {place}{now}"
        elif writes:
            each.set_by = f"set at {writes[-1].location}, by a write to the flag itself"
    return result


def _all_classes(machine: Machine) -> Iterator[Value]:
    pending, seen = [machine.cBasicObject], set()
    while pending:
        if (klass := pending.pop()) not in seen:
            seen.add(klass)
            pending += children(machine, klass)
            if has_type(machine, klass, T_CLASS):
                yield klass


def serials(vm: VM, value: int | None, limit: int) -> Serials:
    chain = None if value is None else vm.inspector.chain(value)
    with vm.looking() as machine:
        if chain is None:
            stamps = [(machine.ext_class_serial[ext_of(machine, klass)], klass) for klass in _all_classes(machine)]
            newest = sorted(stamps, reverse=True)[:limit]
            found, count = [Serial(klass, _summary(vm, klass).label, serial) for serial, klass in newest], len(stamps)
        else:
            links = [link for link in chain.instance_links or chain.links if link.kind != "include"]
            found, count = [Serial(link.address, link.name, link.serial or 0) for link in links[:limit]], len(links)
        counters = machine.vm_class_serial[STATE], machine.vm_global_constant_state[STATE]
        return Serials(*counters, found, count - len(found))


def _scope_name(code: Code) -> str:
    return f"block in {code.iseq.name}" if code.iseq.kind == "block" else code.iseq.name


def _call_cache(vm: VM, code: Code, line: int, site: CallSite) -> CallCache:
    machine = vm.machine
    cache = CallCache(f"{code.iseq.path}:{line}", _scope_name(code), site.info.name, site.hits, site.misses)
    if site.klass:
        cache.class_name, cache.serial = "a class that is gone", site.serial
    if site.klass and is_object(machine, site.klass) and is_module(machine, site.klass):
        cache.class_name = _summary(vm, site.klass).label
        cache.serial_now = machine.ext_class_serial[ext_of(machine, site.klass)]
        if is_object(machine, entry := site.method.entry) and is_imemo(machine, entry, IMEMO_MENT):
            cache.method = qualified_name(machine, entry, machine.id_name(machine.me_called_id[entry]))
    return cache


def call_caches(vm: VM, name: str | None, limit: int) -> CallCaches:
    """Unless they are asked for by name, calls that ran once in a script or a class body are left out."""
    with vm.looking() as machine:
        found = [
            (code, instruction.line, site)
            for code in machine.codes.values()
            if not code.iseq.core
            for instruction, (_, operand) in zip(code.iseq.instructions, code.instructions, strict=True)
            for site in (operand if isinstance(operand, tuple) else [operand])
            if isinstance(site, CallSite)
            and (name in (site.info.name, code.iseq.name) or name is None)
            and site.hits + site.misses > (name is None and code.iseq.kind not in ("method", "block"))
        ]
        busiest = sorted(found, key=lambda each: -each[2].hits - each[2].misses)[:limit]
        busiest.sort(key=lambda each: (each[0].iseq.path, each[1]))
        return CallCaches([_call_cache(vm, *each) for each in busiest], len(found) - len(busiest))


def variables_of(machine: Machine, ep: int) -> dict[str, int]:
    """The variables that an environment can see, outermost first. The compiler's own are left out, and so is `_`."""
    found = {}
    for env, iseq in reversed(list(env_chain(machine, ep))):
        for index, name in enumerate(iseq.locals):
            value = machine.word[env + ENV_LOCALS + index * WORD]
            if name.isidentifier() and name != "_" and value != Qundef:
                found[name] = value & WORD_MASK
    return found


def _scope_class(vm: VM, cref: Value) -> str:
    """instance_eval makes its singleton class only for the first `def`, and looking must not make it."""
    holder = vm.machine.cref_klass[cref]
    if vm.machine.flags[cref] & CREF_SINGLETON:
        return f"#<Class:{_summary(vm, holder).label}>"
    return _summary(vm, holder).label


def scope(vm: VM, binding: Ref) -> Scope:
    with vm.looking() as machine:
        data = binding_data(machine, binding.value)
        ep = machine.binding_ep[data]
        crefs = list(cref_chain(machine, machine.env_cref[ep]))
        _, iseq = next(env_chain(machine, ep))
        in_method = machine.env_me[ep] and not machine.flags[crefs[0]] & CREF_PUSHED_BY_EVAL
        return Scope(
            iseq.name,
            _summary(vm, machine.env_self[ep]),
            _scope_class(vm, crefs[0]),
            "public" if in_method else VISIBILITIES.get(machine.cref_scope_visi[crefs[0]], "module_function"),
            [_scope_class(vm, cref) for cref in crefs[:-1] if not machine.flags[cref] & CREF_PUSHED_BY_EVAL],
            {name: _summary(vm, value) for name, value in variables_of(machine, ep).items()},
        )


def _place(machine: Machine, frame: Frame) -> str:
    iseq = frame.code.iseq
    name = qualified_name(machine, frame.entry, iseq.name) if frame.entry else iseq.name
    return f"{iseq.path}:{frame.line} in {'block in ' * (iseq.kind == 'block')}{name}"


def frames(vm: VM) -> Frames:
    with vm.looking() as machine:
        own = (frame for frame in machine.frames() if not frame.code.iseq.core)
        shown = [(_place(machine, frame), _summary(vm, frame.self).label) for frame in islice(own, MOST_FRAMES)]
        return Frames(shown, sum(1 for _ in own))


def pause(vm: VM, frame: Frame, binding: Ref, reason: str, source: list[str]) -> Pause:
    with vm.looking() as machine:
        iseq, pc, line = frame.code.iseq, frame.pc - 1, frame.line
        scopes = [each for _, each in env_chain(machine, frame.env)]
        first_line, first_pc = max(line - LINES_AROUND, min(iseq.line, line), 1), max(pc - 1, 0)
        listing = [describe(each, scopes) for each in iseq.instructions[first_pc : pc + LINES_AROUND + 1]]
        context = scope(vm, binding)
        return Pause(
            reason,
            _place(machine, frame),
            Excerpt(first_line, line, source[first_line - 1 : line + LINES_AROUND]),
            Excerpt(first_pc, pc, listing),
            [_summary(vm, value).label for value in frame.stack],
            {"self": context.self, **context.variables},
        )
