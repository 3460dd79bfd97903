"""One function for each instruction, under YARV's name. Each docstring ends with what it does to the stack."""

from evilpy.vm.instructions import calls, control, definitions, literals, operators, stack, variables

__all__ = ["calls", "control", "definitions", "literals", "operators", "stack", "variables"]
