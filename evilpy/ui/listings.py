"""The code that `disasm` shows."""

from __future__ import annotations

import re

from evilpy.compiler.disassembly import disassemble
from evilpy.compiler.source import compile_source
from evilpy.ui.errors import Failure
from evilpy.ui.results import Listing
lazy from evilpy.compiler.iseq import Iseq
lazy from evilpy.model.hierarchy import class_of, is_module
lazy from evilpy.model.lookup import search_method
lazy from evilpy.model.methods import CFUNC, ISEQ
lazy from evilpy.ui.session import Session
lazy from evilpy.vm.builtins import CoreMethod
lazy from evilpy.vm.code import loaded_iseq
lazy from evilpy.vm.invocation import compile_core_method

METHOD = re.compile(r"([A-Z][\w:]*)([#.])([^\W\d]\w*[?!=]?|[-+*/%<>=!~^&|\[\]@]+)")


def method_iseq(session: Session, text: str) -> Iseq | None:
    """The body that Dog#speak names. Dog.create is also a call, so it counts only if the method is written in Ruby."""
    if not (match := METHOD.fullmatch(text)):
        return None
    owner = session.evaluator.peek(match[1]).value
    with session.vm.looking() as machine:
        klass = owner if match[2] == "#" else class_of(machine, owner)
        method = search_method(machine, klass, klass, machine.intern(match[3])) if is_module(machine, klass) else None
        body = machine.def_body[method.definition] if method else 0
        if method and method.kind == ISEQ:
            return loaded_iseq(machine, body).iseq
        if method and method.kind == CFUNC and isinstance(core := machine.functions[body], CoreMethod):
            return compile_core_method(core.source, core.path, core.line)
    if match[2] == "#":
        raise Failure(f"{text} is built in, or an attribute, and has no bytecode" if method else f"there is no {text}")
    return None


def bytecode(session: Session, code: str | None) -> Listing:
    if code is not None:
        evaluator = session.evaluator
        source = code.encode(errors="surrogateescape")
        iseq = method_iseq(session, code) or compile_source(source, evaluator.path, outer=evaluator.scopes())
        return Listing(iseq.path, disassemble(iseq, evaluator.scopes() if iseq.kind == "eval" else ()))
    assert session.program
    return Listing(session.program.path, disassemble(compile_source(session.program.source, session.program.path)))
