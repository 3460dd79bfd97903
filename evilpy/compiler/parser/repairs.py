"""Changes to the text that let tree-sitter parse valid Ruby which it rejected."""

import re
from collections.abc import Iterator

from evilpy.compiler.parser.context import Syntax, parts
from evilpy.compiler.parser.grammar import syntax_tree
from evilpy.compiler.parser.text import Text
from evilpy.compiler.tree import Scope

_NAME = rb"[a-z_\x80-\xff][\w\x80-\xff]*+"
_NOT_CODE = frozenset({"comment", "string_content", "heredoc_content", "escape_sequence", "uninterpreted"})

# A pattern, and the byte that tree-sitter sees in place of each byte of the pattern's groups.
_MASKS = [
    (rb"->\s*\(\s*(;)", b" "),  # ->(;local)
    (rb"->\s*\([^;(){}]*[^\s;(){}]\s*(;)", b","),  # ->(parameter; local)
    (rb"\bdef\s+(?:\w+\.)?([A-Z])\w*=[ (]?[\w(]", b"x"),  # def Name=(value)
    (rb"(?:\bdef\s+|[.:])!(@)", b" "),  # def !@
    (rb"(?:^|[\n(,=]) *%(=)[^=\n]*(=)", b"|"),  # %=text=
    (rb"(?m)\b([A-Z_])[A-Z_\d]*[ \t]+$", b"X"),  # with spaces after it, a heredoc's word does not end it
    (rb"\\(u)\{ *\}", b"n"),  # "\u{}"
    (rb"\}(#)#\{", b"x"),  # in a heredoc, #{a}##{b}
    (rb"\$\w*([\x80-\xff]+)", b"x"),  # a global with an accent
]
# Patterns after which a space is needed.
_SPACES = [
    rb"\.\.(?=/)",  # /a/../b/
    rb"(?<![.\w:])(?:return|break|next)(?=\()",  # return(a if b)
    rb"(?<![:\w]):\w+(?=[=!]=(?!>)|=~)",  # :a==b
    rb" \?(?=\w\w)",  # a? ?bc : d
    rb"[\"'] *%(?=[(\[])",  # "format" %(a)
]
# Patterns whose group is a line break that does not end the statement.
_JOINS = [
    rb"((?:#.*)?\n(?:[ \t]*#.*\n)*)[ \t]*(?:\|\||(?:and|or)(?![\w:?!]))",  # an operator that starts a line
    rb"(?:\bin|=>) (?:\w+: [^\n,]*,\s*)*?\w+:[^\n,]*,( *\n)\s*\w+:",  # a hash pattern with no braces
]


def repair(text: Text, root: Syntax, scope: Scope) -> None:
    """Make the first kind of change that applies, if any does."""
    _mask_strange_bytes(text)
    if not text.changed:
        _mask_unknown_forms(text, root)
        _parenthesize_endless_commands(text, root)
        _space_out(text, root)
    if not text.changed:
        _separate_operator(text, root, scope)


def _in_code(text: Text, root: Syntax, pattern: bytes, at_end: bool = False) -> Iterator[re.Match[bytes]]:
    for found in re.finditer(pattern, text.shown):
        position = found.end() - 1 if at_end else found.start()
        leaf = root.descendant_for_byte_range(position, position + 1)
        if leaf is not None and leaf.type not in _NOT_CODE:
            yield found


def _mask_strange_bytes(text: Text) -> None:
    """tree-sitter stops at a NUL or at bytes that are not UTF-8, which comments and binary strings may hold."""
    offset = 0
    for index, piece in enumerate(re.split("([\0\udc80-\udcff])", text.shown.decode(errors="surrogateescape"))):
        if index % 2:
            text.mask(offset, b"x")
        offset += len(piece.encode(errors="surrogateescape"))


def _mask_unknown_forms(text: Text, root: Syntax) -> None:
    for pattern, replacement in _MASKS:
        for found in _in_code(text, root, pattern):
            for group, original in enumerate(found.groups(), 1):
                text.mask(found.start(group), replacement * len(original))
    for found in _in_code(text, root, rb"[(,]\s*(&\s+)(?=[\w:@)])"):  # & block
        text.mask(found.start(1), found[1][1:] + b"&")
    for found in _in_code(text, root, rb"(?m)^[ \t]*[\w.]+[?!]? (\+)[^\s=].*,"):  # command +1, 2
        around = root.descendant_for_byte_range(found.start(1), found.end())
        if around is not None and around.has_error:
            text.mask(found.start(1), b"~")


def _space_out(text: Text, root: Syntax) -> None:
    for found in _in_code(text, root, rb"->( *)[\w*&][^\n{}|]*?[=:][^\n{}|]*?(?= *\{| do\b)"):  # -> a = b { }
        text.parenthesize(found.end(1), found.end())
    for pattern in _SPACES:
        for found in _in_code(text, root, pattern, at_end=True):
            text.insert(found.end(), b" ")
    for pattern in _JOINS:
        for found in _in_code(text, root, pattern, at_end=True):
            start = found.start(1)
            leaf = root.descendant_for_byte_range(start, start + 1)
            is_comment = leaf is not None and leaf.type == "comment" and leaf.start_byte == start
            text.join_lines(start if is_comment else text.shown.index(b"\n", start), found.end(1))


def mask_embedded_documents(text: Text, root: Syntax) -> None:
    """tree-sitter takes =begin and =end for such anywhere, but Ruby does only at the start of a line."""
    for found in re.finditer(rb"=begin", text.shown):
        start = found.start()
        leaf = root.descendant_for_byte_range(start, start + 1)
        if leaf is None or (leaf.type in _NOT_CODE and (leaf.type != "comment" or leaf.start_byte != start)):
            continue
        document = re.compile(rb"(?m)^=begin(?=\s)(?s:.*?)^=end(?=\s).*").match(text.shown, start)
        if document is None:
            if leaf.type == "comment":
                text.insert(start + 1, b" ")
        elif leaf.end_byte != document.end():
            text.mask(start, re.sub(rb".", b"#", document[0]))
        if text.changed:
            return


def _parenthesize_endless_commands(text: Text, root: Syntax) -> None:
    """def name = command argument"""
    header = rb"\bdef +[^\s(]+(?: *(\((?:[^()]|\([^()]*\))*\)) *| +)=\s*(?![=~>])"
    for found in _in_code(text, root, header):
        body = _first_expression(text.shown, found.end())
        arguments = body and (body.child_by_field_name("arguments") or (body.type == "yield" and body.named_child(0)))
        if body and arguments and arguments.children[0].type != "(":
            text.parenthesize(found.end(), found.end() + body.end_byte)


def _first_expression(source: bytes, start: int) -> Syntax | None:
    """The expression at `start`, without modifiers. Its offsets count from there."""
    end = start
    for _ in range(20):  # lines
        end = source.find(b"\n", end) + 1 or len(source)
        node = next(iter(parts(syntax_tree(source[start:end]))), None)
        if node is not None and not node.has_error and not source[start + node.end_byte : end].startswith(b","):
            while node.type.endswith("_modifier"):
                node = parts(node)[0]
            return node
    return None


def _separate_operator(text: Text, root: Syntax, scope: Scope) -> None:
    """In `n /2`, `n %m`, `n <<S`, `n [0] = 1` and `n ?1 :2` no literal begins if n is a variable.

    Respace the first such place. Without a tree the scopes are unknown, so this is a guess, which the reader of names
    checks later.
    """
    for found in _in_code(text, root, rb"(?<![\w@$:])([@$]*\w+[?!]?)( *)(/|%|<<|\?|\[)[^\s=]"):
        name, space, operator = found.groups()
        end = text.original_offset(found.end(1))
        is_method = text.shown[: found.start()].endswith(b".")
        if not space:
            if operator != b"<<":
                continue
        elif name[:1] not in b"@$" and name != b"self":
            if is_method or end in text.assumed_locals or not _may_be_local(text.shown[: found.start()], name, scope):
                continue
            if _is_sound_command(text, root, found):
                continue
            text.assumed_locals[end] = True
        if operator == b"[":
            text.mask(found.end(1), operator + space)
        else:
            text.insert(found.end(3), b" ")
        if text.changed:
            return


def _may_be_local(before: bytes, name: bytes, scope: Scope) -> bool:
    if not re.fullmatch(_NAME, name):
        return False
    if re.fullmatch(rb"_\d", name) or scope.owner_of(name.decode(errors="replace")):
        return True
    binding = rb"(?<![\w.@$])%s(?:\s*(?:[-+*/|&]*=(?![=~>])|[,|);\]}]|in\b)|:)|(?:=> *|[*&,] ?|in |def \S+ |-> ?)%s\b"
    return re.search(binding % (name, name), before) is not None


def _is_sound_command(text: Text, root: Syntax, found: re.Match[bytes]) -> bool:
    """Whether tree-sitter's reading as a command with a literal does no harm here, so that it can be settled later."""
    call = root.descendant_for_byte_range(found.start(), found.end(3))
    if call is None or call.type != "call" or call.has_error or call.start_point[0] != call.end_point[0]:
        return False
    if found[3] == b"<<":
        word = re.match(rb"[-~]?['\"]?(\w*)", text.shown[found.end(3) : call.end_byte])
        return word is not None and re.search(rb"\n\s*%s\n" % word[1], text.shown[found.end() :]) is not None
    return re.match(rb" *(?:[\n);}#]|(?:if|unless)\b)", text.shown[call.end_byte : call.end_byte + 80]) is not None
