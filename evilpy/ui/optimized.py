"""`disasm --optimized`: runs some Ruby, and takes from the optimiser's report what happened meanwhile."""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace

import click

from evilpy.api.ref import Ref
from evilpy.jit.report import Compilation
from evilpy.ui.errors import Failure
from evilpy.ui.results import Optimized
from evilpy.ui.session import Session

TOO_COLD = "Nothing was compiled: the code ran too few times, or ran as machine code already. Try 10_000.times { ... }."
RAN_AGAIN = "Nothing got hot, so the program ran again, silently, with all its code compiled on the first call."


def _recorded(session: Session, run: Callable[[], object]) -> Optimized:
    report = session.evaluator.vm.optimizations
    earlier = report.counts["units compiled"]
    exits = {key: each.count for key, each in report.deoptimisations.items()}
    report.keeps_listings = True
    try:
        run()
    finally:
        report.keeps_listings = False
    count = report.counts["units compiled"] - earlier
    units = list(report.compilations)[-count:] if count else []
    since = (replace(each, count=each.count - exits.get(key, 0)) for key, each in report.deoptimisations.items())
    return Optimized(units, [each for each in since if each.count], count - len(units))


def _of_program(session: Session) -> Optimized:
    """A short program never gets hot. It can be run once more, provided that all it did outside was to print."""
    program = session.program
    assert program
    result = _recorded(session, lambda: session.run(program))
    session.vm.history.settle()
    if result.units or session.vm.history.current.effects - {"output"}:
        return result
    eager = Session(session.settings._replace(eager=True), is_interactive=False)

    def run_again() -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), suppress(Failure):
            eager.run(program)

    return replace(_recorded(eager, run_again), notes=[RAN_AGAIN])


def optimize(session: Session, code: str | None, passes: bool, machine_code: bool, limit: int) -> Optimized:
    if session.settings.no_jit:
        raise click.UsageError("--optimized needs the optimiser, which --no-jit turns off")

    def abridged(unit: Compilation) -> Compilation:
        stages = unit.stages if passes else dict(list(unit.stages.items())[-1:])
        return replace(unit, stages=stages, machine_code=unit.machine_code if machine_code else "")

    if code is None:
        result = _of_program(session)
    else:
        values: list[Ref] = []
        result = _recorded(session, lambda: values.append(session.evaluator.step(code)))
        result.value = session.evaluator.answer(values[0])
    shown = [abridged(unit) for unit in result.units[max(len(result.units) - limit, 0) :]]
    notes = result.notes if result.units else [TOO_COLD]
    return replace(result, units=shown, omitted=result.omitted + len(result.units) - len(shown), notes=notes)
