"""RubyVM::InstructionSequence: a program's view of evilpy's bytecode, which has YARV's names but is not YARV's."""

from __future__ import annotations

from evilpy.compiler.disassembly import children, disassemble, title
from evilpy.compiler.iseq import ArrayOf, CallInfo, ClassInfo, IntegerRange, Iseq, Local, Str, Sym
from evilpy.compiler.opcodes import BRANCHES
from evilpy.core.objects.methods import is_method_object, method_behind, method_of
from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import new_hash
from evilpy.heap.heap import WORD, Value
from evilpy.heap.records import data_alloc
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.model.methods import BMETHOD, ISEQ
from evilpy.vm.builtins import Bytes, Int, builtin, primitive
from evilpy.vm.code import INSTRUCTIONS, constant_value, load_iseq, loaded_iseq
from evilpy.vm.evaluation import compile_text, top_cref
from evilpy.vm.frames import is_proc, proc_to_block, push_scope
from evilpy.vm.invocation import FRAME_PUSHED
from evilpy.vm.machine import Machine
from structs.evilvm import DATA_FIELDS
from structs.ruby26 import Qnil

CLASS = "RubyVM::InstructionSequence"
FORMAT = "YARVInstructionSequence/SimpleDataFormat"


def _wrap(vm: Machine, slot: Value) -> Value:
    wrapper = data_alloc(vm, vm.core_class(CLASS), DATA_FIELDS, WORD)
    ivar_set(vm, wrapper, vm.intern("iseq"), slot)
    return wrapper


def _slot(vm: Machine, wrapper: Value) -> Value:
    return ivar_get(vm, wrapper, vm.intern("iseq"))


def _iseq(vm: Machine, wrapper: Value) -> Iseq:
    return loaded_iseq(vm, _slot(vm, wrapper)).iseq


@primitive
def iseq_compile(vm: Machine, source: Bytes, path: str, line: Int, name: str) -> Value:
    return _wrap(vm, compile_text(vm, source, path, line, name))


@builtin(f"{CLASS}.of")
def iseq_of(vm: Machine, self: Value, code: Value) -> Value:
    """Nil for whatever CRuby would have written in C."""
    if is_method_object(vm, code):
        method = method_of(vm, code)
        body = vm.def_body[method.definition]
        return _wrap(vm, body) if method.kind == ISEQ else iseq_of(vm, self, body) if method.kind == BMETHOD else Qnil
    if not is_proc(vm, code) or not vm.block_ep[block := proc_to_block(vm, code)]:
        return Qnil
    if loaded_iseq(vm, vm.block_code[block]).iseq.core:
        return iseq_of(vm, self, method_behind(vm, block))
    return _wrap(vm, vm.block_code[block])


@builtin(f"{CLASS}#eval")
def iseq_eval(vm: Machine, self: Value) -> Value:
    if _iseq(vm, self).kind != "top":
        raise Raise("TypeError", "only the instructions of a whole script can be evaluated")
    push_scope(vm, _slot(vm, self), vm.main, top_cref(vm))
    return FRAME_PUSHED


@builtin(f"{CLASS}#disasm", f"{CLASS}#disassemble")
def iseq_disasm(vm: Machine, self: Value) -> str:
    return disassemble(_iseq(vm, self))


@builtin(f"{CLASS}#label")
def iseq_label(vm: Machine, self: Value) -> str:
    return title(_iseq(vm, self))


@builtin(f"{CLASS}#base_label")
def iseq_base_label(vm: Machine, self: Value) -> str:
    return _iseq(vm, self).name


@builtin(f"{CLASS}#path")
def iseq_path(vm: Machine, self: Value) -> str:
    return _iseq(vm, self).path


@builtin(f"{CLASS}#first_lineno")
def iseq_first_lineno(vm: Machine, self: Value) -> Int:
    return _iseq(vm, self).line


@primitive
def iseq_children(vm: Machine, wrapper: Value) -> list[Value]:
    return [_wrap(vm, load_iseq(vm, child)) for child in children(_iseq(vm, wrapper))]


@primitive
def instruction_names(vm: Machine) -> list[Value]:
    return [vm.fstring(name.encode()) for name in INSTRUCTIONS]


@builtin(f"{CLASS}#to_a")
def iseq_to_a(vm: Machine, self: Value) -> Value:
    return _as_data(vm, _iseq(vm, self))


def _as_data(vm: Machine, item: object) -> Value:
    """Any part of an Iseq as plain Ruby objects. A Python str is a name, and so a Symbol."""
    match item:
        case Iseq():
            path, sizes = new_text(vm, item.path), {"local_size": len(item.locals)}
            head = [new_text(vm, FORMAT), fixnum(4), fixnum(0), fixnum(1), _as_data(vm, sizes)]
            shape = {name: value for name, value in item.parameters._asdict().items() if value}
            tail = (item.line, item.kind, item.locals, shape, item.catch_table, _body(item))
            return new_array(vm, [*head, new_text(vm, title(item)), path, path, *(_as_data(vm, each) for each in tail)])
        case str():
            return vm.symbol(item)
        case None | int() | float() | Sym() | Str() | IntegerRange():
            return constant_value(vm, item)
        case ArrayOf(items):
            return _as_data(vm, items)
        case CallInfo():
            return _as_data(vm, {"mid": item.name, "orig_argc": item.operands - item.block_arg})
        case dict():
            return new_hash(vm, [(vm.symbol(name), _as_data(vm, value)) for name, value in item.items()])
    assert isinstance(item, list | tuple)
    return new_array(vm, [_as_data(vm, each) for each in item])


def _body(iseq: Iseq) -> list[object]:
    """As in CRuby: a number where the line changes, a Symbol for each label, and an Array for each instruction."""
    targets = {operand for name, operand, _ in iseq.instructions if name in BRANCHES}
    body: list[object] = []
    for pc, (name, operand, line) in enumerate(iseq.instructions):
        body += [f"label_{pc}"] if pc in targets else []
        body += [line] if not pc or line != iseq.instructions[pc - 1].line else []
        body.append([name, *_operands(name, operand)])
    return body


def _operands(name: str, operand: object) -> tuple[object, ...]:
    match operand:
        case None:
            return ()
        case CallInfo(block=Iseq() as block):
            return operand, block
        case ClassInfo():
            return operand.name, operand.body, operand.kind
        case tuple() if type(operand) in (tuple, Local):
            return operand
    return (f"label_{operand}" if name in BRANCHES else operand,)
