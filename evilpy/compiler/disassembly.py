"""Instruction sequences as text, in the look of RubyVM::InstructionSequence#disasm."""

from collections.abc import Iterator, Sequence

from evilpy.compiler.iseq import ArrayOf, CallInfo, ClassInfo, Instruction, IntegerRange, Iseq, Local, Str, Sym

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r", "\x1b": "\\e"}


def disassemble(iseq: Iseq, outer: Sequence[Iseq] = ()) -> str:
    """A listing of `iseq`, then of every method, class body and block within it. `outer` is what an eval can see."""
    return "\n".join(_listings(iseq, tuple(outer)))


def children(iseq: Iseq) -> Iterator[Iseq]:
    """The sequences that the instructions of `iseq` name."""
    for instruction in iseq.instructions:
        match instruction.operand:
            case (Iseq() as child) | CallInfo(block=Iseq() as child) | ClassInfo(body=child) | (str(), Iseq() as child):
                yield child


def describe(instruction: Instruction, scopes: Sequence[Iseq] = ()) -> str:
    """One instruction. `scopes`, innermost first, give locals their names."""
    if instruction.operand is None and instruction.name != "putobject":
        return instruction.name
    return f"{instruction.name:<38} {_operand(instruction.operand, scopes)}"


def _listings(iseq: Iseq, outer: tuple[Iseq, ...]) -> Iterator[str]:
    scopes = (iseq, *outer) if iseq.kind in ("block", "eval") else (iseq,)
    lines = [f"== disasm: #<ISeq:{title(iseq)}@{iseq.path}:{iseq.line}>", *_catch_table(iseq), *_local_table(iseq)]
    previous_line = None
    for pc, instruction in enumerate(iseq.instructions):
        text = f"{pc:04} {describe(instruction, scopes)}"
        lines.append(text if instruction.line == previous_line else f"{text:<70}({instruction.line:4})")
        previous_line = instruction.line
    yield "\n".join(lines) + "\n"
    for child in children(iseq):
        yield from _listings(child, scopes)


def title(iseq: Iseq) -> str:
    return f"block in {iseq.name}" if iseq.kind == "block" else iseq.name


def _catch_table(iseq: Iseq) -> Iterator[str]:
    if iseq.catch_table:
        yield "== catch table"
        for entry in iseq.catch_table:
            yield (
                f"| catch type: {entry.kind:<6} st: {entry.start:04} ed: {entry.end:04} sp: {entry.depth:04}"
                f" handler: {entry.target:04}...{entry.target_end:04}"
            )
        yield "|" + "-" * 72


def _local_table(iseq: Iseq) -> Iterator[str]:
    if not iseq.locals:
        return
    parameters = iseq.parameters
    roles = [
        *["<Arg>"] * parameters.lead,
        *["<Opt>"] * parameters.optional,
        *["<Rest>"] * parameters.rest,
        *["<Post>"] * parameters.post,
        *["<Kw>"] * len(parameters.keywords),
        *["<Kwrest>"] * parameters.kwrest,
        *["<Block>"] * parameters.block,
    ]
    roles += [""] * (len(iseq.locals) - len(roles))
    yield f"local table (size: {len(iseq.locals)}, argc: {parameters.lead})"
    yield " ".join(f"{name}@{slot}{roles[slot]}" for slot, name in enumerate(iseq.locals))


def _operand(operand: object, scopes: Sequence[Iseq]) -> str:
    match operand:
        case None:
            return "nil"
        case bool():
            return "true" if operand else "false"
        case int() if operand.bit_length() > 4096:
            return hex(operand)  # Python refuses to print so many decimal digits
        case Sym(name) | str(name):
            return ":" + (name if name.isprintable() and name and " " not in name else _quoted(name))
        case Str(data, _):
            return _quoted(data.decode(errors="surrogateescape"))
        case IntegerRange(first, last, exclusive):
            ends = ["" if end is None else _operand(end, scopes) for end in (first, last)]
            return ("..." if exclusive else "..").join(ends)
        case ArrayOf(items):
            return f"[{_operand(items, scopes)}]"
        case Local(slot, level):
            name = scopes[level].locals[slot] if level < len(scopes) else "?"
            return f"{name}@{slot}, {level}"
        case CallInfo():
            return _call(operand)
        case ClassInfo():
            flags = [operand.kind.upper(), *["SCOPED"] * operand.scoped, *["HAS_SUPERCLASS"] * operand.has_superclass]
            return f":{operand.name}, {operand.body.name}, {'|'.join(flags)}"
        case Iseq():
            return title(operand)
        case tuple():
            return ", ".join(_operand(item, scopes) for item in operand)
    return repr(operand)


def _call(call: CallInfo) -> str:
    flags = {
        "ARGS_SPLAT": call.splat,
        "ARGS_BLOCKARG": call.block_arg,
        "FCALL": call.fcall,
        "VCALL": call.vcall,
        "KWARG": call.keywords,
        "KW_SPLAT": call.kw_splat,
        "ZSUPER": call.zsuper,
        "ARGS_SIMPLE": not (call.splat or call.block or call.operands > call.argc),
    }
    fields = [
        f"mid:{call.name}",
        f"argc:{call.operands - call.block_arg}",
        f"kw:[{','.join(call.keywords)}]" if call.keywords else "",
        "|".join(name for name, present in flags.items() if present),
    ]
    return f"<calldata!{', '.join(filter(None, fields))}>" + (f", {title(call.block)}" if call.block else "")


def _quoted(text: str) -> str:
    return '"' + "".join(_ESCAPES.get(each) or (each if each.isprintable() else _bytes_of(each)) for each in text) + '"'


def _bytes_of(character: str) -> str:
    return "".join(f"\\x{byte:02X}" for byte in character.encode(errors="surrogateescape"))
