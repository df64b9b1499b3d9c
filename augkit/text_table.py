"""Tables for the terminal."""

from collections.abc import Sequence


def text_table(rows: Sequence[Sequence[str]], *, align: str = ">", width: float = float("inf")) -> list[str]:
    """The lines of a table whose first column holds names. The other columns go right (">") or left ("<").

    Columns that do not fit `width` continue below, after the names again.
    """
    first, *others = (
        [f"{cell:{align if number else '<'}{max(map(len, column))}}" for cell in column]
        for number, column in enumerate(zip(*rows, strict=True))
    )
    pages = [first]
    for column in others:
        if pages[-1] is not first and len(pages[-1][0]) + 2 + len(column[0]) > width:
            pages.append(first)
        pages[-1] = [f"{left}  {right}" for left, right in zip(pages[-1], column, strict=True)]
    return [line.rstrip() for page in pages for line in ("", *page)][1:]
