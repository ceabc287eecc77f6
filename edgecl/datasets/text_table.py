"""CSV as spreadsheets save it."""

import csv
import io
from itertools import islice
from pathlib import Path

from edgecl.errors import EdgeclError

# The comma comes last, and so loses a tie: beside another separator it is a decimal mark.
SEPARATORS = "\t;|,"
EXCEL_HINT = "sep="  # a first line that names the separator
SAVE_AGAIN = "Save it again as 'CSV UTF-8'."
SAMPLE_ROWS = 200
MAX_TABLE_BYTES = 100_000_000


def read_rows(path: str | Path) -> list[tuple[int, list[str]]]:
    """Return each row that is not blank, with its line number.

    Cells are trimmed, and empty cells at the end of a row are dropped. Titles and headers stay.
    """
    text = _read_text(Path(path))
    separator = max(SEPARATORS, key=lambda candidate: _rows_split_by(candidate, text))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (line == 1 and cells[0].startswith(EXCEL_HINT)):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise EdgeclError(
            f"{str(path)!r}, line {line}: {error}. Check its quotation marks."
        ) from None
    return rows


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise EdgeclError(f"{str(path)!r} is over {MAX_TABLE_BYTES // 10**6} MB. Split it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise EdgeclError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise EdgeclError(f"{str(path)!r} is not UTF-8 text. {SAVE_AGAIN}") from None
    if "\0" in text:
        raise EdgeclError(f"{str(path)!r} holds NUL bytes: it is UTF-16 or damaged. {SAVE_AGAIN}")
    return text


def _rows_split_by(separator: str, text: str) -> int:
    lines = islice(io.StringIO(text), SAMPLE_ROWS)
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return sum(len(row) > 1 for row in rows)
    except csv.Error:
        return 0
