"""Changes to the text that let tree-sitter parse valid Ruby which it rejected."""

import re
from collections.abc import Iterator
from functools import lru_cache

from evilpy.compiler.parser.context import Syntax, parts
from evilpy.compiler.parser.grammar import syntax_tree
from evilpy.compiler.parser.literals import is_command
from evilpy.compiler.parser.text import Text
from evilpy.compiler.tree import Scope

_NAME = rb"[a-z_\x80-\xff][\w\x80-\xff]*+"
_NOT_CODE = frozenset({"comment", "string_content", "heredoc_content", "escape_sequence", "uninterpreted"})
_STRING_PARTS = frozenset({"string_content", "escape_sequence", "interpolation"})
_OPERATOR_OR_LITERAL = rb"(?<![\w@$:])([@$]*+\w++[?!]?)([ \t]*+)(/|%|<<|\?|\[)(?=[^\s=])"
_BINDING = rb"(?<![\w.@$])(%s)(?=\s*+(?:[-+*/|&]*+=(?![=~>])|[,|);\]}]|in\b)|:)" % _NAME
_BINDING += rb"|(?:=> *|[*&,] ?|in |def \S+ |-> ?)(?=(%s))" % _NAME

# A pattern, and the byte that tree-sitter sees in place of each byte of the pattern's groups.
_MASKS = [
    (rb"->\s*\(\s*(;)", b" "),  # ->(;local)
    (rb"->\s*\([^;(){}]*[^\s;(){}]\s*(;)", b","),  # ->(parameter; local)
    (rb"\bdef\s+(?:\w+\.)?([A-Z])\w*=[ (]?[\w(]", b"x"),  # def Name=(value)
    (rb"\bdef\s+(s)(?:uper|elf)\b(?![?!=]| *[.:])", b"x"),  # def super
    (rb"(?:\bdef\s+|[.:])!(@)", b" "),  # def !@
    (rb"(?:^|[\n(,=]) *%[qQrwWiIs]?(=)(?:\\.|[^=\n\\])*(=)", b"|"),  # %=text=
    (rb"(?m)\b([A-Z_])[A-Z_\d]*[ \t]+$", b"X"),  # with spaces after it, a heredoc's word does not end it
    (rb"\\(u)\{ *\}", b"n"),  # "\u{}"
    (rb"\}(#)#\{", b"x"),  # in a heredoc, #{a}##{b}
    (rb":\$([?@~*$/\\;,.<>:\"&`'+=])", b"x"),  # :$?
    (rb"\b(?:class|module) +(?:\w+::)*([\x80-\xff]+)", b"X"),  # a class with an accent
    (rb"\$\w*([\x80-\xff]+)", b"x"),  # a global with an accent
]
# Patterns after which a space is needed.
_SPACES = [
    rb"\.\.(?=/)",  # /a/../b/
    rb"(?<![.\w:])(?:return|break|next)(?=\()",  # return(a if b)
    rb"(?<!:):\w++(?=[=!]=(?!>)|=~)",  # :a==b
    rb"[ ?]\?(?=\w\w)",  # a? ?bc : d
    rb"(?<![.\w:])(?:return|break|next)(?=:\w)",  # break:done
]
# for i in 9.downto 1
_LOOP_OVER_COMMAND = (
    rb"\bfor [\w ,*()]{1,80}? in +((?:(?! do\b)[^\n;#]){0,200}?"
    rb"\w[?!]? +(?!do\b)[-\w@$:\"'][^\n;#]{0,200}?)(?= +do\b| *[\n;#])"
)
# After a closing quote, these can only be operators.
_AFTER_STRING = rb"[\"'][ \t]*+(?:%|<<)(?=[^\s=])"
# Patterns whose group is a line break that does not end the statement.
_JOINS = [
    # An operator that starts a line. The second branch only steps over comments, so that none is searched twice.
    rb"((?:#.*+)?\n(?:[ \t]*+#.*+\n)*+)[ \t]*+(?:\|\||(?:and|or)(?![\w:?!]))|(?:\n[ \t]*+#.*+)++",
    rb"\bclass *<< *(\n)",
    rb"\bdef +[^\s(]+ *\([^()]*\) *(\n)\s*=(?!begin)",  # the = of an endless method on the next line
    rb"(?:\bin|=>) (?:\w+: [^\n,]*,\s*)*?\w+:[^\n,]*,( *\n)\s*\w+:",  # a hash pattern with no braces
]


def repair(text: Text, root: Syntax, scope: Scope) -> None:
    """Make the first kind of change that applies, if any does."""
    _mask_strange_bytes(text)
    if not text.changed and (end := next(_in_code(text, root, rb"[\x04\x1a]"), None)):
        text.cut(end.start())  # NUL, Ctrl-D and Ctrl-Z end a program
    if not text.changed:
        _mask_unknown_forms(text, root)
        _parenthesize_commands(text, root)
        _space_out(text, root)
    if not text.changed:
        _separate_operator(text, root, scope)
    if not text.changed:
        _refuse_nested_heredoc(text, root)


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
            text.mask(offset, b"\x04" if piece == "\0" else b"x")
        offset += len(piece.encode(errors="surrogateescape"))


def _mask_unknown_forms(text: Text, root: Syntax) -> None:
    for pattern, replacement in _MASKS:
        for found in _in_code(text, root, pattern):
            for group, original in enumerate(found.groups(), 1):
                text.mask(found.start(group), replacement * len(original))
    for found in _in_code(text, root, rb"[(,]\s*(&\s+)(?=[\w:@)])"):  # & block
        text.mask(found.start(1), found[1][1:] + b"&")
    for found in _in_code(text, root, rb"(?<!\.)\.([ \t]+\()"):  # callable. (argument)
        text.mask(found.start(1), found[1][::-1])
    for found in _in_code(text, root, rb"(?m)^[ \t]*[\w.]+[?!]? (\+)[^\s=].*,"):  # command +1, 2
        around = root.descendant_for_byte_range(found.start(1), found.end())
        if around is not None and around.has_error:
            text.mask(found.start(1), b"~")


def _space_out(text: Text, root: Syntax) -> None:
    for found in _in_code(
        text, root, rb"->( *)[\w*&][^\n{}|=:]{0,200}+[=:][^\n{}|]{0,200}?(?= *\{| do\b)"
    ):  # -> a = b { }
        text.parenthesize(found.end(1), found.end())
    for pattern in _SPACES:
        for found in _in_code(text, root, pattern, at_end=True):
            text.insert(found.end(), b" ")
    for found in _in_code(text, root, rb"\w:(?=[ \t]*\n\s*(?:rescue|ensure|else|elsif|when)\b)"):  # command key:
        text.insert(found.end(), b";")
    for found in re.finditer(_AFTER_STRING, text.shown):
        quote = root.descendant_for_byte_range(found.start(), found.start() + 1)
        if quote is not None and quote.prev_sibling is not None and quote.prev_sibling.type in _STRING_PARTS:
            text.insert(found.end(), b" ")
    for pattern in _JOINS:
        for found in _in_code(text, root, pattern, at_end=True):
            if (start := found.start(1)) < 0:
                continue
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


def _refuse_nested_heredoc(text: Text, root: Syntax) -> None:
    """tree-sitter looks for its body after the end of the outer one."""
    for found in _in_code(text, root, rb"<<[-~\w'\"]"):
        node = root.descendant_for_byte_range(found.start(), found.end())
        around = node if node is not None and node.type == "heredoc_beginning" else None
        while around is not None and around.type != "heredoc_body":
            around = around.parent
        if around is not None:
            raise text.error(found.start(), "a heredoc that starts inside another literal is not supported")


def _parenthesize_commands(text: Text, root: Syntax) -> None:
    """A call without parentheses may stand in more places than tree-sitter knows."""
    for found in _in_code(text, root, rb"\bend(?=\s*&?\.\w)"):  # command argument do ... end.name { }
        block = root.descendant_for_byte_range(found.start() - 1, found.end())
        call = block.parent if block is not None and block.type == "do_block" else None
        if call is not None and is_command(call):
            text.parenthesize(call.start_byte, call.end_byte)
    for found in _in_code(text, root, _LOOP_OVER_COMMAND):
        text.parenthesize(*found.span(1))
    endless_method = rb"\bdef +[^\s(]+(?: *\((?:[^()]|\([^()]*\))*\) *| +)=\s*(?![=~>])"
    rescued_command = rb"(?<= )= *[\w.:]+[?!]? (?!rescue)[^\n=]{1,200} rescue +(?=[\w.]+[?!]? )"
    for found in _in_code(text, root, endless_method + b"|" + rescued_command):
        body = _first_expression(text.shown, found.end())
        lists = [child for child in parts(body) if child.type == "argument_list"] if body else []
        if body and lists and lists[0].children[0].type != "(":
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

    Respace the first such place. What follows it in the tree is worthless.
    """
    for found in _in_code(text, root, _OPERATOR_OR_LITERAL):
        if _is_certain_operator(found):
            _respace(text, found)
        elif _may_be_operator(text, found, scope) and not _is_sound_command(text, root, found):
            _respace(text, found)
            text.assumed_locals[text.original_offset(found.end(1))] = True
        if text.changed:
            return


def separate_all_operators(text: Text, scope: Scope) -> None:
    """The same at one go, for a file that has many. Literals are read from the original, so they come to no harm."""
    for found in re.finditer(_OPERATOR_OR_LITERAL, text.shown):
        if _is_certain_operator(found):
            _respace(text, found)
        elif _may_be_operator(text, found, scope):
            _respace(text, found)
            text.assumed_locals[text.original_offset(found.end(1))] = True


def _respace(text: Text, found: re.Match[bytes]) -> None:
    if found[3] == b"[":
        text.mask(found.end(1), b"[" + found[2])
    else:
        text.insert(found.end(3), b" ")


def _is_certain_operator(found: re.Match[bytes]) -> bool:
    name, space, operator = found.groups()
    if name[:1] in b"@$" or name == b"self":
        return bool(space) or operator != b"["
    return not space and operator == b"<<"


def _may_be_operator(text: Text, found: re.Match[bytes], scope: Scope) -> bool:
    """Without a tree the scopes are unknown, so this is a guess, which the reader of names checks later."""
    name, start = found[1], found.start()
    if not found[2] or not re.fullmatch(_NAME, name) or text.shown[start - 1 : start] == b".":
        return False
    if text.original_offset(found.end(1)) in text.assumed_locals:
        return False
    if re.fullmatch(rb"_\d", name) or scope.owner_of(name.decode(errors="replace")):
        return True
    return _first_bindings(text.original).get(name, len(text.original)) < text.original_offset(start)


@lru_cache(maxsize=1)
def _first_bindings(source: bytes) -> dict[bytes, int]:
    """Where each name first stands as a variable does when it gets a value."""
    places: dict[bytes, int] = {}
    for found in re.finditer(_BINDING, source):
        places.setdefault(found[1] or found[2], found.start())
    return places


def _is_sound_command(text: Text, root: Syntax, found: re.Match[bytes]) -> bool:
    """Whether tree-sitter's reading as a command with a literal does no harm here, so that it can be settled later."""
    call = root.descendant_for_byte_range(found.start(), found.end(3))
    if call is None or call.type != "call" or call.has_error or call.start_point[0] != call.end_point[0]:
        return False
    if found[3] == b"<<":
        word = re.match(rb"[-~]?['\"]?(\w*)", text.shown[found.end(3) : call.end_byte])
        return word is not None and re.search(rb"\n\s*%s\n" % word[1], text.shown[found.end() :]) is not None
    return re.match(rb" *(?:[\n);}#]|(?:if|unless)\b)", text.shown[call.end_byte : call.end_byte + 80]) is not None
