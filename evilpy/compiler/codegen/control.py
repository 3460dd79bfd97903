"""Code for sequences, conditions, case/when and loops."""

from evilpy.compiler.codegen.assembly import Label
from evilpy.compiler.codegen.builder import Builder, Region, branches_on, emits
from evilpy.compiler.codegen.values import frozen, push_array
from evilpy.compiler.iseq import CallInfo
from evilpy.compiler.tree import NIL, Case, If, Literal, Logical, Node, Splat, Statements, While

_CASE_EQUALITY = CallInfo("===", 1, fcall=True)  # `when` may call a private ===


@emits(Statements)
def _statements(builder: Builder, node: Statements, used: bool) -> None:
    builder.compute(_all_but_last(builder, node), used)


@branches_on(Statements)
def _branch_on_statements(builder: Builder, node: Statements, target: Label, when: bool) -> None:
    builder.branch(_all_but_last(builder, node), target, when)


def _all_but_last(builder: Builder, node: Statements) -> Node:
    for statement in node.body[:-1]:
        builder.compute(statement, False)
    return node.body[-1] if node.body else NIL


@emits(Logical)
def _logical(builder: Builder, node: Logical, used: bool) -> None:
    done, decides = builder.label(used), node.operator == "||"
    for operand in node.operands[:-1]:
        if used:
            builder.push(operand)
            builder.emit("dup")
            builder.emit("branchif" if decides else "branchunless", done)
            builder.emit("pop")
        else:
            builder.branch(operand, done, decides)
    builder.compute(node.operands[-1], used)
    builder.place(done)


@branches_on(Logical)
def _branch_on_logical(builder: Builder, node: Logical, target: Label, when: bool) -> None:
    onward, decides = builder.label(), node.operator == "||"
    for operand in node.operands[:-1]:
        builder.branch(operand, target if when == decides else onward, decides)
    builder.branch(node.operands[-1], target, when)
    builder.place(onward)


@emits(If)
def _if(builder: Builder, first: If, used: bool) -> None:
    done = builder.label(used)
    node: Node = first
    while type(node) is If:  # a chain of elsif nests as deep as it is long
        builder.line = node.line or builder.line
        if not used and type(node.then) is Literal:
            builder.branch(node.condition, done, True)
        else:
            otherwise = builder.label()
            builder.branch(node.condition, otherwise, False)
            builder.compute(node.then, used)
            builder.emit("jump", done)
            builder.place(otherwise)
        node = node.otherwise
    builder.compute(node, used)
    builder.place(done)


@emits(Case)
def _case(builder: Builder, node: Case, used: bool) -> None:
    done, has_subject = builder.label(used), node.subject is not None
    if node.subject is not None:
        builder.push(node.subject)
    labels = [builder.label() for _ in node.clauses]
    for (patterns, _), label in zip(node.clauses, labels, strict=True):
        for pattern in patterns:
            _when(builder, pattern, has_subject, label)
    builder.drop(has_subject)
    builder.compute(node.otherwise, used)
    for (_, body), label in zip(node.clauses, labels, strict=True):
        builder.emit("jump", done)
        builder.place(label)
        builder.line = body.line or builder.line
        builder.drop(has_subject)
        builder.compute(body, used)
    builder.place(done)


def _when(builder: Builder, pattern: Node, has_subject: bool, matched: Label) -> None:
    if type(pattern) is Splat:
        builder.emit("dup" if has_subject else "putnil")
        push_array(builder, [pattern])
        builder.emit("checkmatch", "case" if has_subject else "when")
        builder.emit("branchif", matched)
    elif has_subject:
        builder.push(frozen(pattern))
        builder.emit("topn", 1)
        builder.emit("opt_send_without_block", _CASE_EQUALITY)
        builder.emit("branchif", matched)
    else:
        builder.branch(pattern, matched, True)


@emits(While)
def _while(builder: Builder, node: While, used: bool) -> None:
    """The test is at the bottom, so that a turn of the loop takes one jump and not two."""
    body, test, done = builder.label(), builder.label(), builder.label(used)
    endless = type(node.condition) is Literal and node.condition.value is (not node.until)
    if not node.body_first and not endless:
        builder.emit("jump", test)
    builder.place(body)
    builder.regions.append(Region("loop", body, {"break": done, "next": test, "redo": body}))
    builder.compute(node.body, False)
    builder.place(test)
    builder.branch(node.condition, body, not node.until)
    builder.regions.pop()
    builder.compute(NIL, used)
    builder.place(done)
