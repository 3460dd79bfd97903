"""Generate the instructions for a whole program."""

from evilpy.compiler.codegen import assignments, calls, control, defined, unwinding, values
from evilpy.compiler.codegen.builder import Builder
from evilpy.compiler.iseq import Iseq
from evilpy.compiler.tree import Scope

EMITTER_MODULES = (assignments, calls, control, defined, unwinding, values)  # importing them registers their emitters


def generate(scope: Scope, path: str, core: bool) -> Iseq:
    return Builder(scope, path, core).build()
