"""The command line."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from evilpy.core.startup import new_machine
from evilpy.heap.errors import Raise
from evilpy.heap.strings import str_text
from evilpy.model.classes import class_name
from evilpy.model.ivars import ivar_get
from evilpy.vm.backtraces import locations
from evilpy.vm.entry import entered
from evilpy.vm.evaluation import start_main_script
from structs.ruby26 import Qnil


@click.group()
def main() -> None:
    """See and edit Ruby's memory."""


@main.command()
@click.option("-e", "code")
@click.option("--gc-stress", is_flag=True)
@click.argument("file", required=False)
def run(code: str | None, gc_stress: bool, file: str) -> None:
    """Run Ruby."""
    vm = new_machine()
    vm.collector.stress = vm.interrupt[0] = gc_stress
    try:
        with entered(vm):
            vm.finish(start_main_script(vm, code.encode() if code else Path(file).read_bytes(), file or "-e"))
    except Raise as error:
        if not error.exception:
            sys.exit(f"{error.message} ({error.class_name})")
        message, record = (ivar_get(vm, error.exception, vm.intern(name)) for name in ("mesg", "bt_locations"))
        trace = "".join(f"\n\tfrom {line}" for line in locations(vm, record)) if record != Qnil else ""
        sys.exit(f"{'' if message == Qnil else str_text(vm, message)} ({class_name(vm, error.exception)}){trace}")
