"""`evilpy run`. It uses a bare Machine: no undo history is kept, and nothing that draws is imported."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence

import click

from evilpy import jit
from evilpy.core.startup import new_machine
from evilpy.core.system.program import run_program
from evilpy.heap.heap import DEFAULT_LIMIT, STATE
from evilpy.ui.commands.options import MACHINE_OPTIONS, take_program
from evilpy.vm.machine import Machine


def start_machine(no_jit: bool, gc_stress: bool, heap_limit: int | None) -> Machine:
    machine = new_machine(heap_limit or DEFAULT_LIMIT)
    machine.collector.stress = gc_stress
    machine.interrupt[0] |= gc_stress
    jit.attach(machine, not no_jit)
    return machine


def statistics(machine: Machine, seconds: float) -> dict[str, str]:
    return {
        "CPU time": f"{seconds:.3f} s",
        "objects allocated": f"{machine.vm_total_allocated_objects[STATE]:,}",
        "collections": f"{machine.vm_gc_count[STATE]:,}",
        "heap size": f"{machine.vm_high_water[STATE] / (1 << 20):.1f} MiB",
        **{name: f"{count:,}" for name, count in jit.report_of(machine).counts.items()},
    }


@click.command(
    params=[*MACHINE_OPTIONS],
    context_settings={"allow_interspersed_args": False},
    epilog="Options come before FILE. All that follows it goes to ARGV. A FILE of - is standard input.",
)
@click.option("--stats", is_flag=True, help="Afterwards, print what the VM did on standard error.")
@click.argument("arguments", metavar="FILE [ARG]...", nargs=-1)
def command(
    code: Sequence[str],
    include_dirs: Sequence[str],
    no_jit: bool,
    gc_stress: bool,
    heap_limit: int | None,
    stats: bool,
    arguments: Sequence[str],
) -> None:
    """Run a Ruby program."""
    program, argv = take_program(code, arguments)
    machine = start_machine(no_jit, gc_stress, heap_limit)
    began = time.process_time()
    status = run_program(machine, program.source, program.path, argv, include_dirs)
    for name, figure in statistics(machine, time.process_time() - began).items() if stats else ():
        click.echo(f"{name:<24}{figure:>14}", err=True)
    sys.exit(status)
