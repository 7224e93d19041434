import datetime
import io
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kbqa.errors import KBQAError
from kbqa.sources import ReadOptions, is_frame, read_records

STAFF = pa.table(
    {
        "name": ["Ada", "Bo"],
        "rate": pa.array([None, 0.1], pa.float32()),
        "start": pa.array([datetime.datetime(2024, 3, 1)] * 2, pa.timestamp("ns")),
        "skills": [["law", "tax"], []],
        "team": ["Red", "Blue"],
        "photo": [b"\xff", None],
    }
)
MONTHS = {
    "sales-jan.csv": "item,sold\nPen,1\nInk,2\n",
    "sales-feb.csv": "Sold,Item\n3,Pen\n4,Ink\n",
}


def test_parquet(read):
    pq.write_table(STAFF, file := io.BytesIO())
    kb = read({"staff [1].parquet": file.getvalue()})
    assert kb.details["columns"] == ["name", "rate", "start", "skills", "team"]
    assert (kb.get("Bo", "rate"), kb.get("Bo", "start")) == ({"0.1"}, {"2024-03-01"})
    assert kb.get("Ada", "skills") == {"law", "tax"}
    assert "1 binary value" in kb.notices
    with pytest.raises(KBQAError, match="cannot be read as Parquet"):
        read({"cut.parquet": file.getvalue()[:-20]})


@pytest.mark.parametrize(("index", "added"), [([4, 7], []), (["a", "b"], ["index"])])
def test_a_pandas_index_in_parquet_is_a_column_unless_it_numbers_rows(read, index, added):
    frame = pytest.importorskip("pandas").DataFrame({"name": ["Ada", "Bo"], "age": [3, 9]}, index)
    assert read({"staff.parquet": frame.to_parquet()}).details["columns"] == ["name", "age", *added]


def test_frames_by_name_are_joined(view):
    frames = {"staff": STAFF, "teams": [{"name": "Red", "floor": 1}, {"name": "Blue", "floor": 2}]}
    assert is_frame(frames) and is_frame(STAFF)
    assert not any(map(is_frame, ("a.csv", ["a.csv"], None, frames["teams"], STAFF["name"])))
    assert view(read_records(frames, ReadOptions())).get("Ada", "team") == {"<Red>"}


def test_pandas(view):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"name": ["Ada", "Bo"], "room": [1, "attic"], "age": [30, None]})
    kb = view(read_records(frame.set_index("name"), ReadOptions()))
    assert kb.facts == {("Ada", "room", "1"), ("Bo", "room", "attic"), ("Ada", "age", "30")}


def test_polars_needs_no_pyarrow(view, monkeypatch):
    frame = pytest.importorskip("polars").from_arrow(STAFF).with_columns(notes=None)
    wanted = view(read_records(STAFF, ReadOptions())).facts
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert view(read_records(frame, ReadOptions())).facts == wanted
    assert {("Ada", "skills", "law"), ("Bo", "rate", "0.1")} <= wanted
    with pytest.raises(KBQAError, match="pip install pyarrow"):
        read_records(STAFF, ReadOptions())


def test_files_with_the_same_columns_are_one_table(read):
    kb = read(MONTHS)
    assert (len(kb.reports), kb.details["table"], kb.details["rows"]) == (1, "sales", 4)
    assert kb.details["parts"] == ["sales-jan", "sales-feb"]
    assert list(kb.entities) == ["sales-jan:2", "sales-jan:3", "sales-feb:2", "sales-feb:3"]
    assert {fact[2] for fact in kb.facts if fact[1] == "file"} == {"sales-jan", "sales-feb"}
    assert len(read(MONTHS, combine=False).reports) == 2


def test_files_of_one_name_are_told_apart_by_their_folders(read, tmp_path):
    for year in ("2023", "2024"):
        (tmp_path / year).mkdir()
    kb = read({f"{year}/sales.csv": "item,sold\nPen,1\n" for year in ("2023", "2024")})
    assert list(kb.entities) == ["sales:2", "sales(2):2"]
    assert {fact[2] for fact in kb.facts if fact[1] == "file"} == {"2023", "2024"}


@pytest.mark.parametrize(
    ("files", "tables"),
    [
        (["north", "south"], 1),
        (["customers", "suppliers"], 2),
        (["customers 1", "customers 2", "suppliers"], 2),
    ],
)
def test_different_things_with_the_same_columns_stay_apart(read, files, tables):
    kb = read({f"{file}.csv": f"name,city\n{file.title()} Ltd,York\n" for file in files})
    assert len(kb.reports) == tables


def test_tables_that_another_points_at_stay_apart(read):
    kb = read(
        {
            "Genre.csv": "id,name\n1,Jazz\n2,Folk\n",
            "Label.csv": "id,name\n1,Verve\n2,Topic\n",
            "Disc.csv": "title,genre_id,year\nBlue,2,1971\n",
        }
    )
    assert kb.get("Blue", "genre_id") == {"<Folk>"}


def test_a_folder_stands_for_its_data_files(read, tmp_path):
    with pytest.raises(KBQAError, match="holds no data file"):
        read([tmp_path])
    for name, text in {**MONTHS, "README.txt": "Hello", "~$open.xlsx": "x"}.items():
        (tmp_path / name).write_text(text)
    kb = read([tmp_path])
    assert kb.details["rows"] == 4
    assert "not read: README.txt." in kb.notices
