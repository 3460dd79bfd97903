"""Verbs about the VM: what its fast paths rely on, and the code that it runs."""

from __future__ import annotations

import click

from evilpy.ui.errors import Failure
from evilpy.ui.session import Session
from evilpy.ui.verbs.table import number, verbs_of
lazy from evilpy.ui import probes
lazy from evilpy.ui.listings import bytecode
lazy from evilpy.ui.optimized import optimize

verb = verbs_of("The VM", "source")


@verb(examples=["operators", "evilpy operators pid:1234"])
def operators(session: Session) -> object:
    """Show which basic operators are redefined, and by whom."""
    if session.attached:
        return session.attached.operators()
    return probes.operators(session.vm)


@verb("[WHAT]", number("--limit", 15, "The most classes"), examples=["serials", "serials []", "evilpy serials app.rb"])
def serials(session: Session, what: str | None = None, *, limit: int) -> object:
    """List class serials, the versions that caches compare.

    With WHAT, those of the classes on its chain. Without, the newest.
    """
    return probes.serials(session.evaluator.vm, None if what is None else session.value(what), limit)


@verb(
    "[METHOD]",
    number("--limit", 40, "The most call sites"),
    examples=["caches", "caches speak", "evilpy caches app.rb"],
)
def caches(session: Session, method: str | None = None, *, limit: int) -> object:
    """List inline caches, with their hits and misses.

    With METHOD, the calls of that method and the calls inside it. Calls made by machine code are not counted.
    """
    return probes.call_caches(session.evaluator.vm, method and method.removeprefix(":"), limit)


@verb("[WHAT]", examples=["scope", "scope Comparable.module_eval { binding }"], takes=None)
def scope(session: Session, what: str | None = None) -> object:
    """Show self, the default definee, the lexical scope and the variables.

    They are those of the prompt, of the paused code, or of WHAT, which is a Binding or a Proc.
    """
    evaluator = session.evaluator
    binding = evaluator.binding if what is None else evaluator.peek(what)
    class_name = evaluator.vm.summary(binding).class_name
    if what is not None and class_name not in ("Binding", "Proc"):
        raise Failure(f"scope takes a Binding or a Proc, not {evaluator.vm.summary(binding).label}")
    with evaluator.vm.looking():
        return probes.scope(evaluator.vm, binding.call("binding") if class_name == "Proc" else binding)


@verb(
    "CODE",
    click.Option(["--optimized"], is_flag=True, help="Run the code, and show the guarded IR of what was compiled."),
    click.Option(["--passes"], is_flag=True, help="Also show the IR as translated, and what each pass changed."),
    click.Option(["--machine-code"], is_flag=True, help="Also show the machine code."),
    number("--limit", 10, "The most compiled units, counting back from the last", least=0),
    examples=[
        "disasm [a, b].max",
        "disasm Dog#speak",
        "disasm --optimized 10_000.times { a + b }",
        "evilpy disasm app.rb",
        "evilpy disasm --optimized --passes -e 'a = 3 + 5; b = a + 1'",
    ],
    takes="program",
)
def disasm(
    session: Session, code: str | None = None, *, optimized: bool, passes: bool, machine_code: bool, limit: int
) -> object:
    """Show bytecode, or what the optimiser makes of it.

    In the shell and in notebooks, CODE may also name a method, as Dog#speak or Dog.create.
    """
    if code is None and session.is_interactive:
        raise click.UsageError("disasm takes CODE, or a method such as Dog#speak")
    if optimized or passes or machine_code:
        return optimize(session, code, passes, machine_code, limit)
    return bytecode(session, code)
