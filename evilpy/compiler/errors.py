"""The one error that the compiler raises."""


class RubySyntaxError(Exception):
    """Source that Ruby rejects, or that needs a feature which is not supported.

    `column` counts characters from 1. `incomplete` says that more lines could still make the source valid.
    """

    def __init__(
        self, message: str, path: str, line: int, column: int, source_line: str = "", incomplete: bool = False
    ) -> None:
        super().__init__(message, path, line, column, source_line, incomplete)
        self.message = message
        self.path = path
        self.line = line
        self.column = column
        self.source_line = source_line
        self.incomplete = incomplete

    def __str__(self) -> str:
        first = max(0, self.column - 60)  # a long line shows only the part around the caret
        shown = "".join(each if each.isprintable() else " " for each in self.source_line[first : first + 120])
        gutter = " " * len(str(self.line))
        return (
            f"{self.path}:{self.line}: syntax error: {self.message}\n"
            f"  {self.line} | {shown}\n"
            f"  {gutter} | {' ' * (self.column - 1 - first)}^"
        )
