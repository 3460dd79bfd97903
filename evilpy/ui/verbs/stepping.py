"""Verbs that pause Ruby and move it on. While it is paused, the prompt's Ruby runs in the paused frame."""

from __future__ import annotations

from evilpy.ui.results import Message
from evilpy.ui.session import Session
from evilpy.ui.verbs.table import verbs_of
lazy from evilpy.ui import probes

verb = verbs_of("Stepping", None)


@verb("[CODE]", examples=["step [1, 2].each { |n| p n }", 'step load "app.rb"', "step"])
def step(session: Session, code: str | None = None) -> object:
    """Start CODE paused, or run to the next line, entering calls."""
    return session.evaluator.advance("line", code)


@verb("[CODE]", examples=["stepi 1 + 2", "stepi"])
def stepi(session: Session, code: str | None = None) -> object:
    """Start CODE paused, or run one instruction."""
    return session.evaluator.advance("instruction", code)


@verb()
def next_(session: Session) -> object:
    """Run to the next line, over calls."""
    return session.evaluator.advance("over")


@verb()
def finish(session: Session) -> object:
    """Run until the paused method or block returns."""
    return session.evaluator.advance("out")


@verb()
def continue_(session: Session) -> object:
    """Run to the next breakpoint, or to the end."""
    return session.evaluator.advance("breakpoint")


@verb()
def stop(session: Session) -> object:
    """Abandon the paused code. Its ensure clauses run."""
    session.evaluator.stepper.stop()
    return Message("Stopped.")


@verb()
def where(session: Session) -> object:
    """List the paused frames, each with its self."""
    session.evaluator.stepper.paused_frame()
    return probes.frames(session.vm)


@verb("[PLACE]", examples=["break Dog#speak", "break app.rb:12", "break"])
def break_(session: Session, place: str | None = None) -> object:
    """Pause at a method or a line, or list the breakpoints.

    PLACE is a method (speak, Dog#speak, Dog.create), FILE:LINE, or a line of the code that is paused or last typed.
    """
    evaluator = session.evaluator
    if place is not None:
        evaluator.stepper.add_breakpoint(place, evaluator.path)
    return _breakpoints(session)


@verb("[PLACE]", examples=["unbreak Dog#speak", "unbreak"])
def unbreak(session: Session, place: str | None = None) -> object:
    """Remove a breakpoint, or all of them."""
    session.evaluator.stepper.remove_breakpoint(place, session.evaluator.path)
    return _breakpoints(session)


def _breakpoints(session: Session) -> Message:
    places = session.evaluator.stepper.breakpoints
    return Message(f"Breakpoints: {', '.join(places)}" if places else "No breakpoints.")
