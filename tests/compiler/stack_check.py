"""An independent check that the stack depth at each instruction is the same however it is reached."""

from evilpy.compiler.disassembly import children
from evilpy.compiler.opcodes import BRANCHES, TERMINATORS, stack_effect


def check_depths(iseq):
    depths = {}
    pending = [(0, 0)] + [(entry.target, entry.depth + 1) for entry in iseq.catch_table if entry.start < entry.end]
    while pending:
        pc, depth = pending.pop()
        if pc in depths:
            assert depths[pc] == depth, (iseq.path, iseq.instructions[pc])
            continue
        depths[pc] = depth
        instruction = iseq.instructions[pc]
        pops, pushes = stack_effect(instruction)
        assert depth >= pops, (iseq.path, instruction)
        if instruction.name in BRANCHES:
            pending.append((instruction.operand, depth - pops))
        if instruction.name not in TERMINATORS:
            pending.append((pc + 1, depth - pops + pushes))
    for child in children(iseq):
        check_depths(child)
