"""Results as Markdown tables, which also read well in a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from edgecl.datasets.labels import printable


def markdown_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return a title and aligned rows, or nothing if there are no rows."""
    if not rows:
        return ""
    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    body = "\n".join(
        f"| {' | '.join(map(set_cell_size, line, widths, strict=True))} |" for line in lines
    )
    return f"{title}\n\n{body}"
