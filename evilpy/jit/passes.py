"""The passes over finished IR."""

from __future__ import annotations

from evilpy.jit.ir import EFFECTS, Block, Function, Node, Version, uses


def place_version_guards(function: Function) -> None:
    """Removes and hoists ASSERT_VERSIONs.

    Only a call that was not inlined can change a class, and an anchor follows each such call and the function's entry.
    So a version that holds at an anchor holds until the next one, around loops too. This finds, backward, the versions
    that some path from each anchor relies on before it meets another, and checks those there and nowhere else.
    Checking early cannot fail needlessly: code for an outdated version is dropped whichever path notices.
    """
    needed: dict[Block, frozenset[Version]] = dict.fromkeys(function.blocks, frozenset())
    at_anchor: dict[Node, frozenset[Version]] = {}
    relevant = {block: [n for n in block.nodes if n.op in ("assert_version", "anchor")] for block in function.blocks}
    pending = dict.fromkeys(function.blocks)
    while pending:
        block, _ = pending.popitem()
        versions = frozenset().union(*(needed[successor] for successor in block.successors))
        for node in reversed(relevant[block]):
            if node.op == "anchor":
                at_anchor[node], versions = versions, frozenset()
            elif node.data.version not in versions:
                versions |= {node.data.version}
        if versions != needed[block]:
            needed[block] = versions
            pending.update(dict.fromkeys(block.predecessors))
    for block in filter(relevant.get, function.blocks):
        nodes, block.nodes = block.nodes, []
        for node in nodes:
            if node.op == "anchor":
                for version in sorted(at_anchor[node]):
                    function.node_count += 1
                    check = node.data.checking(version)
                    block.nodes.append(Node(function.node_count, "assert_version", node.type, (), check))
            elif node.op != "assert_version":
                block.nodes.append(node)


def remove_dead_code(function: Function) -> None:
    """Drops what nothing uses, and each phi that can only ever be one value."""
    _remove_trivial_phis(function)
    work = [node for block in function.blocks for node in block.nodes if node.op in EFFECTS]
    live = set(work)
    while work:
        for used in uses(work.pop()):
            if used not in live:
                live.add(used)
                work.append(used)
    for block in function.blocks:
        block.phis = [node for node in block.phis if node in live]
        block.nodes = [node for node in block.nodes if node in live]


def _remove_trivial_phis(function: Function) -> None:
    replaced: dict[Node, Node] = {}

    def final(node: Node) -> Node:
        while node in replaced:
            node = replaced[node]
        return node

    phis, count = [phi for block in function.blocks for phi in block.phis], -1
    while count != len(replaced):
        count = len(replaced)
        for phi in phis:
            if phi not in replaced and len(sources := set(map(final, phi.args)) - {phi}) == 1:
                replaced[phi] = sources.pop()
    for node in function.nodes() if replaced else ():
        if not replaced.keys().isdisjoint(node.args):
            node.args = tuple(map(final, node.args))
        if way := getattr(node.data, "way", None):
            way.stores = [(place, final(value)) for place, value in way.stores]
