from datetime import datetime, timedelta

import openpyxl
import pytest

from annotator.errors import AnnotatorError
from annotator.formats import reading
from annotator.formats.spreadsheet import read_rows


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["Zoë", "מטפל"]),
        ("utf-8-sig", ["Zoë", "患者"]),
        ("utf-16", ["Zoë", "מטפל"]),
        ("cp1252", ["Thérapeute", "Jürgen"]),
        ("cp1250", ["Łukasz", "Małgorzata"]),
        ("cp1251", ["Терапевт", "Клиент"]),
        ("cp1255", ["מטפל", "מטופלת"]),
        ("cp932", ["セラピスト", "患者"]),
    ],
)
def test_csv_as_excel_saves_it_in_any_locale(tmp_path, separator, encoding, names):
    rows = [["speaker", "start", "end"], *([name, "1", "2"] for name in names)]
    text = "".join(separator.join(row) + "\r\n" for row in rows)
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_rows(tmp_path / "a.csv") == rows


def test_rows_keep_their_place_and_lose_their_padding(tmp_path):
    (tmp_path / "a.csv").write_text('A title, here;;\n;;\n a ;"b;\nc";\n1,5;2,5;3,5\n')
    assert read_rows(tmp_path / "a.csv") == [
        ["A title, here"],
        [],
        ["a", "b;\nc"],
        ["1,5", "2,5", "3,5"],
    ]


def test_a_workbook_gives_its_first_filled_sheet_as_text(tmp_path):
    workbook = openpyxl.Workbook()
    cells = ["x", 3.0, 0.25, None, datetime(2024, 2, 1), timedelta(seconds=83.5)]
    workbook.create_sheet().append(cells)
    workbook.save(tmp_path / "a.xlsx")
    assert read_rows(tmp_path / "a.xlsx") == [["x", "3", "0.25", "", "2024-02-01", "0:01:23.500"]]


@pytest.mark.parametrize(
    ("name", "cause"), [("a.xlsx", "not a readable Excel"), ("a.xls", "save it as .xlsx")]
)
def test_unreadable_workbooks(tmp_path, name, cause):
    (tmp_path / name).write_text("a,b")
    with pytest.raises(AnnotatorError, match=cause):
        read_rows(tmp_path / name)


def test_a_missing_or_oversized_file(tmp_path, monkeypatch):
    with pytest.raises(AnnotatorError, match="Cannot read"):
        read_rows(tmp_path / "a.csv")
    monkeypatch.setattr(reading.read_bytes, "__defaults__", (2,))
    (tmp_path / "a.csv").write_text("a,b")
    with pytest.raises(AnnotatorError, match="over the limit"):
        read_rows(tmp_path / "a.csv")
