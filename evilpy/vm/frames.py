"""Frames, and what outlives them on the heap: captured variables, blocks, Procs and lexical scopes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, MutableSequence
from typing import cast

from evilpy.heap.allocator import malloc, new_slot
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, is_object
from evilpy.heap.records import data_alloc, data_of, is_data
from evilpy.heap.values import imemo_flags, is_imemo
from evilpy.model.methods import BMETHOD, PUBLIC, entry_kind
from evilpy.vm.code import loaded_iseq
from structs.evilvm import BLOCK_IS_LAMBDA, CREF_PUSHED_BY_EVAL, DATA_PROC, IMEMO_BLOCK, IMEMO_CREF, rb_env_t, rb_proc_t
from structs.layout import offsetof, sizeof
from structs.ruby26 import Qnil
lazy from evilpy.compiler.iseq import Iseq
lazy from evilpy.vm.code import Code
lazy from evilpy.vm.machine import Machine

# CRuby reaches about 10,000 levels. Here an iterator and its block take a frame each.
MAX_DEPTH = 64_000
ENV_LOCALS = offsetof(rb_env_t, "locals")
PROC_SIZE = sizeof(rb_proc_t)


class Frame:
    """One activation of a method, block, class body or script."""

    __slots__ = (
        *("block", "caller", "code", "cref", "defined_class", "depth", "entry", "env"),
        *("is_lambda", "locals", "outer", "pc", "result", "self", "stack"),
    )

    def __init__(
        frame,  # `self` is Ruby's
        code: Code,
        caller: Frame,
        self: Value,
        variables: list[Value],
        outer: int,
        block: Value,
        entry: Value,
        defined_class: Value,
        cref: Value,
    ) -> None:
        frame.depth: int = caller.depth + 1
        if frame.depth > MAX_DEPTH:
            raise Raise("SystemStackError", "stack level too deep")
        frame.code = code
        frame.caller = caller
        frame.self = self
        frame.pc = 0  # the next instruction
        frame.stack: list[Value] = []
        frame.locals: MutableSequence[Value] = variables  # a list until they are captured, then a view of `env`
        frame.env = 0
        frame.outer = outer  # the environment around a block
        frame.block = block  # what `yield` calls, or nil
        frame.entry = entry  # the running method, or 0
        frame.defined_class = defined_class
        frame.cref = cref
        frame.is_lambda = False
        frame.result = 0  # if set, the frame returns this whatever its code says, as `initialize` does under `new`

    @property
    def line(frame) -> int:
        iseq = frame.code.iseq
        return iseq.instructions[frame.pc - 1].line if frame.pc else iseq.line


class NativeFrames(Frame, ABC):
    """Stands in the chain for frames that machine code is running. Its depth is that of the innermost."""

    __slots__ = ()

    @abstractmethod
    def peek(self) -> Iterator[Frame]:
        """Copies of the frames, innermost first."""

    @abstractmethod
    def program_env(self) -> int | None:
        """The nearest environment of the innermost frame that is the program's own. None if no frame is."""

    @abstractmethod
    def thaw(self) -> None:
        """Puts real frames below this one, for the interpreter to go on with."""

    @abstractmethod
    def mark(self) -> None: ...


def bottom_frame() -> Frame:
    """What the first frame of a fiber returns to. It runs no code."""
    bottom = Frame.__new__(Frame)
    bottom.depth = 0
    bottom.stack = []
    return bottom


@kernel
def new_env(vm: Machine, size: int, parent: int, iseq: Value, self: Value) -> int:
    ep = malloc(vm, ENV_LOCALS + size * WORD)
    vm.env_size[ep] = size
    vm.env_parent[ep] = parent
    vm.env_iseq[ep] = iseq
    vm.env_self[ep] = self
    return ep


def capture(vm: Machine, frame: Frame) -> int:
    """Moves a frame's variables to the heap, where a block can share them and outlive the frame."""
    if not frame.env:
        ep = new_env(vm, len(frame.locals), frame.outer, frame.code.slot, frame.self)
        vm.env_block[ep], vm.env_me[ep] = frame.block, frame.entry
        vm.env_defined_class[ep], vm.env_cref[ep] = frame.defined_class, frame.cref
        vm.store_words(ep + ENV_LOCALS, frame.locals)
        use_env(vm, frame, ep)
    return frame.env


def use_env(vm: Machine, frame: Frame, ep: int) -> None:
    frame.env = ep
    frame.locals = cast("MutableSequence[Value]", vm.env_locals[ep : ep + len(frame.code.iseq.locals) * WORD : WORD])


def env_chain(vm: Machine, ep: int) -> Iterator[tuple[int, Iseq]]:
    """An environment and those around it, each with the code whose variables it holds."""
    seen = set()
    while ep:
        if ep in seen or not fits(vm, ep, 1, ENV_LOCALS):
            raise Corruption(ep, "the pointer to an environment", ep, "which is not a sound rb_env_t")
        seen.add(ep)
        yield ep, loaded_iseq(vm, vm.env_iseq[ep]).iseq
        ep = vm.env_parent[ep]


def home_entry(vm: Machine, frame: Frame) -> Value:
    """The method that a frame's code is written in, or 0. For define_method, that is where its block stands."""
    if not frame.entry or entry_kind(vm, frame.entry) != BMETHOD:
        return frame.entry
    *_, (home, _) = env_chain(vm, frame.outer)
    return vm.env_me[home]


def find_variable(vm: Machine, ep: int, name: str) -> int:
    """The address of a captured variable, or 0."""
    for scope, iseq in env_chain(vm, ep):
        if name in iseq.locals:
            return scope + ENV_LOCALS + iseq.locals.index(name) * WORD
    return 0


@kernel
def new_block(vm: Machine, code: Value, ep: int, self: Value) -> Value:
    block = new_slot(vm, imemo_flags(IMEMO_BLOCK), 0)
    vm.block_code[block] = code
    vm.block_ep[block] = ep
    vm.block_self[block] = self
    return block


@kernel
def is_proc(vm: Machine, value: Value) -> bool:
    return is_data(vm, value, DATA_PROC)


@kernel
def block_to_proc(vm: Machine, block: Value) -> Value:
    """A block becomes an object only when somebody asks for it, and then always the same one. Nil stays nil."""
    if not is_imemo(vm, block, IMEMO_BLOCK):
        return block
    if vm.block_proc[block] == 0:
        proc = data_alloc(vm, vm.cProc, DATA_PROC, PROC_SIZE)
        vm.proc_block[vm.RData_data[proc]] = block
        vm.block_proc[block] = proc
    return vm.block_proc[block]


@kernel
def block_to_lambda(vm: Machine, block: Value) -> Value:
    vm.flags[block] |= BLOCK_IS_LAMBDA
    return block_to_proc(vm, block)


@kernel
def proc_to_block(vm: Machine, proc: Value) -> Value:
    block = vm.proc_block[data_of(vm, proc, DATA_PROC)]
    if vm.tampered and not (is_object(vm, block) and is_imemo(vm, block, IMEMO_BLOCK)):
        raise Corruption(proc, "data.block", block, "which is not a block")
    return block


def new_cref(vm: Machine, klass: Value, outer: Value, flags: int = 0) -> Value:
    """One level of lexical scope. A level that instance_eval or class_eval pushes for a block hides no constant."""
    cref = new_slot(vm, imemo_flags(IMEMO_CREF) | flags, 0)
    vm.cref_klass[cref], vm.cref_next[cref], vm.cref_scope_visi[cref] = klass, outer, PUBLIC
    if flags & CREF_PUSHED_BY_EVAL:
        vm.cref_serial[cref] = vm.cref_serial[outer]
    else:
        vm.vm_cref_serial[STATE] += 1
        vm.cref_serial[cref] = vm.vm_cref_serial[STATE]
    return cref


def copy_cref(vm: Machine, cref: Value, visibility: int) -> Value:
    """The same lexical scope, with a default visibility of its own."""
    copy = new_slot(vm, vm.flags[cref], 0)
    for column in (vm.cref_klass, vm.cref_next, vm.cref_serial):
        column[copy] = column[cref]
    vm.cref_scope_visi[copy] = visibility
    return copy


def cref_chain(vm: Machine, cref: Value) -> Iterator[Value]:
    seen = set()
    while cref:
        if cref in seen or not (is_object(vm, cref) and is_imemo(vm, cref, IMEMO_CREF)):
            raise Corruption(cref, "the pointer to a cref", cref, "which is not another lexical scope")
        seen.add(cref)
        yield cref
        cref = vm.cref_next[cref]


def push_scope(vm: Machine, iseq: Value, self: Value, cref: Value) -> Frame:
    """Starts a script or a class body."""
    code = vm.codes[iseq]
    vm.frame = Frame(code, vm.frame, self, code.padding.copy(), 0, Qnil, 0, 0, cref)
    return vm.frame
