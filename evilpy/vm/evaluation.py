"""Starting source text: as a script of its own, or inside the scope of a Binding."""

from __future__ import annotations

from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.iseq import LAST_MATCH, Iseq
from evilpy.compiler.source import compile_source
from evilpy.heap.errors import Raise
from evilpy.heap.heap import STATE, Value
from evilpy.heap.records import data_alloc, data_of
from evilpy.heap.strings import new_text
from evilpy.model.methods import PRIVATE
from evilpy.vm.code import load_iseq, loaded_iseq
from evilpy.vm.frames import Frame, capture, env_chain, new_cref, push_scope
from evilpy.vm.invocation import FRAME_PUSHED
from evilpy.vm.machine import Machine
from structs.evilvm import DATA_BINDING, rb_binding_t
from structs.layout import sizeof
from structs.ruby26 import Qundef


class BadSyntax(Raise):
    def __init__(self, vm: Machine, error: RubySyntaxError) -> None:
        super().__init__("SyntaxError", str(error), path=new_text(vm, error.path))
        self.error = error


def compile_text(vm: Machine, source: bytes, path: str, line: int, name: str, ep: int = 0) -> Value:
    """With `ep`, the text sees the variables of that environment, and lies in as many blocks."""
    outer = [iseq for _, iseq in env_chain(vm, ep)] if ep else None
    block_levels = loaded_iseq(vm, vm.env_iseq[ep]).block_levels if ep else 0
    try:
        return load_iseq(vm, compile_source(source, path, line=line, name=name, outer=outer), block_levels)
    except RubySyntaxError as error:
        raise BadSyntax(vm, error) from None


def top_cref(vm: Machine) -> Value:
    cref = new_cref(vm, vm.cObject, 0)
    vm.cref_scope_visi[cref] = PRIVATE
    return cref


def start_script(vm: Machine, source: bytes, path: str, name: str = "<top (required)>", wrapper: Value = 0) -> Value:
    """A script that is wrapped in a module defines its constants and methods there, and runs on a copy of main."""
    self, cref = vm.main, top_cref(vm)
    if wrapper:
        self, cref = vm.call(vm.call(self, "clone"), "extend", wrapper), new_cref(vm, wrapper, cref)
        vm.cref_scope_visi[cref] = PRIVATE
    push_scope(vm, compile_text(vm, source, path, 1, name), self, cref)
    return FRAME_PUSHED


def start_main_script(vm: Machine, source: bytes, path: str) -> Value:
    """The program's variables become those of TOPLEVEL_BINDING, so the shell and `dump` can go on from them."""
    start_script(vm, source, path, "<main>")
    vm.binding_ep[binding_data(vm, top_binding(vm))] = capture(vm, vm.frame)
    return FRAME_PUSHED


def new_binding(vm: Machine, ep: int, path: str, line: int) -> Value:
    binding = data_alloc(vm, vm.cBinding, DATA_BINDING, sizeof(rb_binding_t))
    data = binding_data(vm, binding)
    vm.binding_ep[data], vm.binding_path[data], vm.binding_first_lineno[data] = ep, new_text(vm, path), line
    return binding


def binding_of(vm: Machine, frame: Frame) -> Value:
    return new_binding(vm, capture(vm, frame), frame.code.iseq.path, frame.line)


def binding_data(vm: Machine, binding: Value) -> int:
    return data_of(vm, binding, DATA_BINDING)


def top_binding(vm: Machine) -> Value:
    if not vm.vm_top_binding[STATE]:
        empty = Iseq("top", "<main>", "main", 0, (), (LAST_MATCH,))
        frame = push_scope(vm, load_iseq(vm, empty), vm.main, top_cref(vm))
        vm.frame = frame.caller
        vm.vm_top_binding[STATE] = binding_of(vm, frame)
    return vm.vm_top_binding[STATE]


def start_eval(
    vm: Machine, source: bytes, binding: Value, path: str, line: int = 1, self: Value = Qundef, cref: Value = 0
) -> Value:
    """The text runs as a scope inside the Binding's. If it declares variables, that scope becomes the Binding's."""
    data = binding_data(vm, binding)
    ep = vm.binding_ep[data]
    _, around = next(env_chain(vm, ep))
    code = vm.codes[compile_text(vm, source, path, line, around.name, ep)]
    self = vm.env_self[ep] if self == Qundef else self
    scope = vm.env_block[ep], vm.env_me[ep], vm.env_defined_class[ep], cref or vm.env_cref[ep]
    vm.frame = Frame(code, vm.frame, self, code.padding.copy(), ep, *scope)
    if any(not name.startswith("%") for name in code.iseq.locals):
        vm.binding_ep[data] = capture(vm, vm.frame)
    return FRAME_PUSHED
