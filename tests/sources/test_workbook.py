import datetime
import io
import zipfile

import pytest
from openpyxl import Workbook

from kbqa.errors import KBQAError

STAFF = [["Name", "Team", "Pay"], ["Ada", "Red", 5], ["Ben", "Blue", 6.5]]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_sheets_are_joined_and_a_cover_is_left_out(read):
    teams = [["Name", "Floor"], ["Red", 1], ["Blue", 2]]
    book = workbook(About=[["Our staff"], ["Ask Ada"]], Staff=STAFF, Teams=teams, Empty=[])
    kb = read({"a.xlsx": saved(book)})
    assert kb.get("Ben", "Team") == {"<Blue>"}
    assert kb.get("Ada", "Pay") == {"5"}
    assert set(kb.graph.types) == {"employee", "team"}
    assert "'About'" in kb.notices


def test_cells_read_as_they_were_typed(read):
    day, moment = datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30)
    book = workbook(S=[["Name", "a", "b", "c", "d", "e"], ["Ada", day, moment, 7, 0.07, 0.1 + 0.2]])
    book["S"]["D2"].number_format = "000"
    book["S"]["E2"].number_format = "0%"
    values = {fact[2] for fact in read({"a.xlsx": saved(book)}).facts}
    assert values == {"2024-03-01", "2024-03-01 09:30:00", "007", "7%", "0.3"}


def test_a_formula_gives_its_stored_value(read):
    content = saved(workbook(S=[["Name", "a", "b"], ["Ada", 2, "=B2*2"]]))
    assert "1 formula with no stored value" in read({"a.xlsx": content}).notices
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    start, rest = members[sheet].split(b"</f>")
    members[sheet] = start + b"</f><v>4</v>" + rest[rest.index(b"</c>") :]
    kb = read({"a.xlsx": zipped(members)})
    assert (kb.get("Ada", "b"), kb.notices) == ({"4"}, "")


def test_merged_headers_are_joined_and_merged_cells_filled(read):
    rows = [["Staff"], ["Name", "Team", "Pay"], [None, None, "Base", "Bonus"]]
    book = workbook(S=[*rows, ["Ada", "Red", 5, 1], ["Ben", None, 6, 2]])
    for cells in ("A1:D1", "A2:A3", "B2:B3", "C2:D2", "B4:B5"):
        book["S"].merge_cells(cells)
    kb = read({"a.xlsx": saved(book)})
    assert kb.details["columns"] == ["Name", "Team", "Pay Base", "Pay Bonus"]
    assert kb.get("Ben", "Team") == {"Red"}


def test_hidden_sheets_and_columns_are_left_out_with_a_notice(read):
    book = workbook(Staff=STAFF, Secret=[["Name", "PIN"], ["Safe", 1]])
    book["Secret"].sheet_state = "hidden"
    book["Staff"].column_dimensions["C"].hidden = True
    files = {"a.xlsx": saved(book)}
    kb = read(files, exclude_columns="Pay")
    assert list(kb.graph.relations) == ["Team"]
    assert "hidden sheet 'Secret'" in kb.notices
    assert "hidden column: Pay" in kb.notices
    assert read(files, sheets="secret").facts == {("Safe", "PIN", "1")}
    with pytest.raises(KBQAError, match="Did you mean 'Staff'"):
        read(files, sheets="Staf")


def test_open_document(read):
    def text(value):
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p>'

    share = '<table:table-cell office:value-type="percentage" office:value="0.5">'
    rows = [map(text, ["Name", "PIN", "Share"]), [text("Ada"), text("1234"), share]]
    body = "".join(
        f"<table:table-row>{''.join(f'{c}</table:table-cell>' for c in row)}</table:table-row>"
        for row in rows
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        '<table:table table:name="Staff"><table:table-column/>'
        f'<table:table-column table:visibility="collapse"/>{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    assert read({"a.ods": zipped(members)}).facts == {("Ada", "Share", "50%")}


def test_bad_workbooks_are_refused_with_their_cause(read):
    sprawling = workbook(S=STAFF)
    sprawling["S"]["ZZ100000"] = "stray"
    for content, message in [
        (saved(workbook(S=STAFF))[:900], "damaged"),
        (zipped({"a.csv": "x"}), "is a zip archive"),
        (saved(workbook(S=[])), "holds no facts"),
        (saved(sprawling), "stray cells"),
    ]:
        with pytest.raises(KBQAError, match=message):
            read({"a.xlsx": content})
