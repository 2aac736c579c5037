import openpyxl
import pytest

from annotator.errors import AnnotatorError
from annotator.formats.codebook import MAX_CODES, read_codebook, write_codebook
from annotator.model.codebook import Anchor, Code, Codebook, Scale

CODES = (
    Code("rupture", "Alliance", "#d55e00", "R", "A strain; withdrawal, or confrontation"),
    Code("בכי", key="F3"),
)


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "codes.csv"
    path.write_text(text, encoding=encoding)
    return read_codebook(path).codes


@pytest.mark.parametrize("name", ["codes.csv", "codes.XLSX"])
def test_a_written_codebook_reads_back(tmp_path, name):
    codes = (*CODES, Code("=1+1", "-minus", "#000000", "+", '"quoted"', ("a: b", "a: c")))
    scales = (
        Scale("Mood", -3, 3, 50.0, (Anchor(-3, "- low, or flat"), Anchor(3, "high")), "", ("Old",)),
        Scale("Bond", window_s=None, description="Overall"),
    )
    write_codebook(Codebook(codes, scales), tmp_path / name)
    assert read_codebook(tmp_path / name) == Codebook(codes, scales)


def test_scales_as_people_type_them(tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text("Name;Lowest;Highest;Window (min);Anchor_7\nA;1;7,0;2,5;most\nB;0;4\nc\n")
    scales = Scale("A", 1, 7, 150.0, (Anchor(7, "most"),)), Scale("B", 0, 4, 300.0)
    assert read_codebook(path) == Codebook((Code("c"),), scales)


def test_a_codebook_as_people_type_it(tmp_path):
    text = (
        "Codebook;;;;;\nName;Our lab;;;;\n;;;;;\n"
        "Hot key;Examples;CODE ;Color (hex);Category;Definition\n"
        'r;“I am done”; rupture ;Red;Alliance;"A strain; withdrawal, or confrontation"\n'
        ";;;;;\nf3;;בכי\n"
    )
    assert read(tmp_path, text, "utf-16") == CODES


def test_a_workbook_with_numbers_for_names(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Code", "Colour", "Tier"], [1, "#0F8", "Depth"], [2, 336699, "depth"]):
        book.active.append(row)
    book.save(tmp_path / "codes.xlsx")
    assert read_codebook(tmp_path / "codes.xlsx").codes == (
        Code("1", "Depth", "#00ff88"),
        Code("2", "Depth", "#336699"),
    )


def test_the_name_column_wins_over_a_code_number(tmp_path):
    assert read(tmp_path, "code,name\n17,crying\n") == (Code("crying"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rupture,red\n", "no “name” column"),
        ("name,key\n", "no codes"),
        ("code,label\na,b\n", "two columns"),
        ("name,key\n,r\n", "row 2: the code has no name"),
        ("name,key\na,r\n\nb,R\n", "row 4: the key “R” already belongs to “a”"),
        ("name\na\nA\n", "row 3: “A” is already a code"),
        ("name,key\na,1\n", "choose speakers"),
        ("name,key\na,Ctrl+R\n", "not a key"),
        ("name,colour\na,reddish\n", "“reddish” is not a colour"),
        ("name\n" + "".join(f"c{n}\n" for n in range(MAX_CODES + 1)), "more than 1,000"),
        ("name,lowest,highest\na,1,\n", "row 2: a scale needs whole numbers"),
        ("name,lowest,highest\na,5,1\n", "must rise"),
        ("name,lowest,highest,window\na,1,5,often\n", "not a window"),
        ("name,lowest,highest,anchor 7\na,1,5,x\n", "anchor for 7"),
    ],
    ids=range(14),
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(AnnotatorError, match=cause):
        read(tmp_path, text)
