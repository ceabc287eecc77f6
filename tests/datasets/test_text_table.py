import pytest

from edgecl.datasets.text_table import read_rows
from edgecl.errors import EdgeclError


def rows(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    return read_rows(tmp_path / "t.csv")


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_separators_blank_rows_and_line_numbers(tmp_path, separator, newline):
    lines = ["\ufeffsep=_", "a_ b _", "", "__", '"x, y; z"_é']
    text = newline.join(lines).replace("_", separator)
    assert rows(tmp_path, text.encode()) == [(2, ["a", "b"]), (5, ["x, y; z", "é"])]


def test_decimal_commas_are_not_separators_even_under_a_title(tmp_path):
    found = rows(tmp_path, b"Kitchen, Monday;;\n1;30,5;-2,5\n2;31,5;0,5\n")
    assert found[1:] == [(2, ["1", "30,5", "-2,5"]), (3, ["2", "31,5", "0,5"])]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("a,é".encode("cp1252"), "CSV UTF-8"),
        ("a,b".encode("utf-16-le"), "CSV UTF-8"),
        (b'a,b\nc,"d\ne,f\n', "line 2.*quotation"),
    ],
)
def test_unreadable_tables(tmp_path, data, message):
    with pytest.raises(EdgeclError, match=message):
        rows(tmp_path, data)
