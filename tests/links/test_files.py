import pytest

from kbqa import ReadOptions
from kbqa.links.files import Row, read_queries, read_rows


@pytest.mark.parametrize(
    "text",
    [
        "Dante\tlived in\tFlorence, Italy\n",
        'Dante,lived in,"Florence, Italy"\r\n',
        "Poets\n\nSubject;Relation;Object\nDante;lived in;Florence, Italy\n",
        "object\trelation\tsubject\tstatus\nFlorence, Italy\tlived in\tDante\tchecked\n",
    ],
)
def test_triples_as_people_save_them(text, tmp_path):
    (tmp_path / "t.txt").write_text(text)
    rows = list(read_rows(tmp_path / "t.txt", ReadOptions()))
    assert rows == [Row("Dante", "lived in", "Florence, Italy")]


@pytest.mark.parametrize(
    "text", ["Dante,lived in\n", "Poets\nrelation\tsubject\nlived in\tDante\n"]
)
def test_queries_as_people_save_them(text, tmp_path):
    (tmp_path / "q.txt").write_text(text)
    queries = [cells for _, cells in read_queries(tmp_path / "q.txt", ReadOptions())]
    assert queries == [["Dante", "lived in"]]
