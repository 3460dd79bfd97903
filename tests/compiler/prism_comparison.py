"""Compare our parser with Prism, CRuby's own.

A file's outline has one entry for each call, operator, assignment, list and definition, which names it and the kind of
each operand, with the bytes of literals. Two parsers that group or decode anything differently give different outlines.

The tests compare a sample. To compare every file under some folders, by default Ruby's standard library:

    python tests/compiler/prism_comparison.py path/to/ruby [FOLDER...]
"""

import json
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

from stack_check import check_depths

from evilpy.compiler import tree
from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.iseq import IntegerRange, Str, Sym
from evilpy.compiler.parser.program import parse
from evilpy.compiler.source import compile_source

KINDS = {tree.ArrayLiteral: "array", tree.HashLiteral: "hash", tree.Rescue: "rescue", tree.Defined: "defined"}
KINDS |= {tree.Jump: "jump", tree.Assign: "assign"}


def is_written(node):
    """Whether a call stands in the source, and is not one that the parser put in."""
    return type(node) is tree.Call and node.style not in ("implied", "builtin")


def shape(node):
    match node:
        case tree.Literal(None | True | False as value):
            return "nil" if value is None else str(value).lower()
        case tree.Literal(Sym(name)):
            return f"symbol {name.encode().hex()}"
        case tree.Operation("intern", _, [tree.Literal(Str(data))]):
            return f"symbol {data.hex()}"
        case tree.Literal(Str(data)) | tree.Operation("putstring", Str(data)):
            return f"string {data.hex()}"
        case tree.Literal(int(value)):
            return f"integer {value:x}"
        case tree.Literal(float(value)):
            return f"float {struct.pack('>d', value).hex()}"
        case tree.Interpolation(parts):
            return "string " + "".join(part.value.data.hex() if is_text(part) else "#" for part in parts)
        case tree.Operation("putself"):
            return "self"
        case tree.Call() if is_written(node):
            return f"call {node.name}"
        case tree.LocalVariable(name):
            return f"local {name}"
        case tree.Variable(_, name):
            return name
        case tree.Operation("getconstant"):
            return "constant"
        case tree.ConstantName(_, name):
            return f"constant {name}"
        case tree.Logical(operator):
            return operator
        case tree.Splat(value):
            return f"* {shape(value)}"
    return KINDS.get(type(node), "other")


def is_text(part):
    return type(part) is tree.Literal and type(part.value) is Str and not part.line


def entry(node):
    match node:
        case tree.Assign() if node.line:
            return [node.line, "assign", shape(node.value)]
        case tree.Call() if is_written(node):
            operands = [shape(each) for each in (*node.arguments, node.keywords) if each]
            block = "{}" if isinstance(node.block, tree.Scope) else "&" if node.block else "-"
            return [node.line, node.name, shape(node.receiver) if node.receiver else "-", *operands, block]
        case tree.Logical(operator, operands) if node.line:
            return [operator, *map(shape, operands)]
        case tree.ArrayLiteral(items) if node.line:
            return ["array", *map(shape, items)]
        case tree.HashLiteral(pairs) if node.line:
            return ["hash", *(each for key, value in pairs for each in ([shape(key), shape(value)] if key else ["**"]))]
        case tree.Operation("newrange", _, ends):
            return ["range", *map(shape, ends)]
        case tree.Literal(IntegerRange(first, last)):
            return ["range", shape(tree.Literal(first)), shape(tree.Literal(last))]
        case tree.Defined(subject):
            return ["defined", shape(subject)]
        case tree.MethodDefinition(_, scope):
            return [node.line, "def", scope.name]
    return None


def inside(item):
    """What a node or a list holds. A call that is assigned to is no call, so only its operands count."""
    match item:
        case tree.Scope():
            return [item.prologue, item.body]
        case tree.LocalVariable() | tree.Literal() | str():
            return []
        case tree.Assign(target, value):
            return [within_target(target), value]
        case tree.Rescue(body, clauses, otherwise):
            return [body, otherwise, [(classes, within_target(target), then) for classes, target, then in clauses]]
    return item if isinstance(item, list | tuple) else []


def within_target(target):
    match target:
        case tree.Targets(items):
            return [within_target(item) for item in items]
        case tree.Splat(value):
            return within_target(value)
    return list(target) if type(target) is tree.Call else target


def outline(source):
    entries, pending, seen = [], [parse(source, "", 1, "<main>", None, False)], {}
    while pending:
        item = pending.pop()
        if id(item) not in seen:
            seen[id(item)] = item
            entries.append(entry(item))
            pending += inside(item)
    return [" | ".join(map(str, each)) for each in entries if each]


def prism_outlines(ruby, paths):
    script = Path(__file__).with_name("prism_outline.rb")
    names = "".join(f"{path}\n" for path in paths).encode()
    output = subprocess.run([ruby, script], input=names, capture_output=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def difference(source, expected):
    """None if `source` compiles and is read as Prism did, else how not. A refusal by name starts with "refused"."""
    try:
        ours = Counter(outline(source))
        check_depths(compile_source(source, ""))
    except RubySyntaxError as error:
        if expected is None:
            return None
        return f"{'refused' if 'not supported' in error.message else 'rejected'}: line {error.line}: {error.message}"
    if expected is None:
        return "accepted, though Prism rejects it"
    theirs = Counter(expected)
    return None if ours == theirs else f"ours: {list(ours - theirs)[:3]}, Prism's: {list(theirs - ours)[:3]}"


def differences(ruby, paths):
    found = (difference(path.read_bytes(), each) for path, each in zip(paths, prism_outlines(ruby, paths), strict=True))
    return {path: each for path, each in zip(paths, found, strict=True) if each}


def ruby_files(*folders):
    return sorted(path for folder in folders for path in Path(folder).rglob("*.rb") if path.is_file())


def awkward_sources():
    """Small programs, valid or not, that are easy to misread: one a line, with ⏎ for a newline and → for a tab."""
    lines = Path(__file__).with_name("awkward_sources.txt").read_text(encoding="utf-8").splitlines()
    return [(line.replace("⏎", "\n").replace("→", "\t") + "\n").encode() for line in lines]


def standard_library(ruby):
    return Path(ruby).resolve().parent.parent / "lib" / "ruby"


def main(ruby, *folders):
    paths = ruby_files(*folders or [standard_library(ruby)])
    found = differences(ruby, paths)
    for path, description in found.items():
        print(f"{path}: {description[:500]}")
    refused = sum(description.startswith("refused") for description in found.values())
    print(
        f"{len(paths)} files: {len(paths) - len(found)} agree, {refused} refused by name, {len(found) - refused} differ"
    )
    return len(found) > refused


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
