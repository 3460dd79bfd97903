"""The letter and the hue of each common type, the same in every view and figure."""

TYPE_MARKS = {
    "T_OBJECT": ("o", "blue"),
    "T_STRING": ("s", "green"),
    "T_ARRAY": ("a", "yellow"),
    "T_HASH": ("h", "magenta"),
    "T_CLASS": ("c", "cyan"),
    "T_MODULE": ("c", "cyan"),
    "T_ICLASS": ("c", "cyan"),
    "T_IMEMO": ("i", "grey"),
    "T_NONE": ("·", "grey"),
}
OTHER_TYPE = ("x", "red")
MEANINGS = {"o": "Object", "s": "String", "a": "Array", "h": "Hash", "c": "class", "i": "internal", "x": "other"}


def type_mark(type_name: str) -> tuple[str, str]:
    return TYPE_MARKS.get(type_name, OTHER_TYPE)


def type_hue(type_name: str) -> str:
    return type_mark(type_name)[1]


def legend(type_names: dict[int, str]) -> list[tuple[str, str, str]]:
    """The letter, hue and meaning of each mark that these types need."""
    marks = sorted({type_mark(name) for name in type_names.values() if name != "T_NONE"})
    return [(letter, hue, MEANINGS[letter]) for letter, hue in marks]
