import pytest

from kbqa.errors import KBQAError


def rows(read, text):
    return read({"a.csv": text.replace(" / ", "\n") + "\n"}).details["rows"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("name,pay / Ada,10 / Bo,25 / Cy,30 / ,65", 3),
        ("name,pay / Ada,10 / Bo,25 / TOTAL,35", 2),
        ("name,pay / Ada,$10.10 / Bo,$ (2.00) / All staff,$8.10", 2),
        ("name,share / Ada,33.3% / Bo,33.3% / Cy,33.3% / Total,100.0%", 3),
        ("name,pay / Ada,10 / Bo,20 / Average,15", 2),
        ("name,pay / Total,35 / Ada,10 / Bo,25", 2),
        ("year,pay / 2020,10 / 2021,25 / ,35", 2),
        ("name,pay,days / Ada,10,7 / Bo,25,9 / Cy,30,4 / Firm,65,20", 3),
        ("zone,item,n / N,a,1 / N,b,2 / N,Subtotal,3 / S,a,4 / S,Subtotal,4 / Total,,7", 3),
        ("zone,item,n / N,a,1 / N,b,2 / N,,3 / S,a,4 / S,b,5 / S,,9 / ,,12", 4),
        ("zone,n / Ash,1 / Elm,2 / North total,3 / Oak,4 / Yew,6 / South total,10 / Total,13", 4),
        ("zone,item,n / N,a,10 / N,b,25 / ,,35 / S,c,7 / S,d,18 / ,,25 / ,,60", 4),
        ("name;pay / Ada;1.000,5 / Bo;2,25 / Summe;1.002,75", 2),
        ("name,pay / Ada,10 / Bo,25 / Total,35 / Source: the payroll", 2),
    ],
)
def test_totals_are_left_out(read, text, count):
    assert rows(read, text) == count


@pytest.mark.parametrize(
    "text",
    [
        "firm,sales / Eni,30 / BP,20 / Total,18",
        "firm,city,sales / Eni,Rome,30 / BP,London,20 / Total,Paris,50",
        "name,pay / Ada,100 / Bo,200 / Cy,300",
        "id,name,pay,bonus / 1,Ada,100,10 / 2,Bo,200,20 / 3,Cy,300,30",
        "name,city,pay / Ada,York,100 / Bo,Hull,200 / Cy,,300",
        "name,pay / Ada,10 / Bo,25 / ,40",
        "kind,note,n / a,x,1 / a,y,1 / a,,2 / b,,5 / b,z,1 / c,,9 / c,w,3",
        "film,takings / Heat,10 / Up,25 / Total Recall,12",
    ],
)
def test_rows_that_only_look_like_totals_stay(read, text):
    assert rows(read, text) == text.count(" / ")


def test_a_total_that_does_not_add_up_is_pointed_out(read):
    assert "does not match" in read({"a.csv": "firm,n\nEni,30\nBP,20\nTotal,18\n"}).notices


@pytest.mark.parametrize(
    ("below", "count"),
    [
        ("code,GBP,EUR / units,1,1", 3),
        ("Count,3, / Max,9,", 3),
        ("2024-01-04,5,6 / 2024-01-05,closed,closed", 5),
        ("2024-01-04,closed,6", 4),
    ],
)
def test_a_block_after_an_empty_row(read, below, count):
    table = "day,GBP,EUR / ,pound sterling,euro / 2024-01-01,1,2 / 2024-01-02,3,7 / 2024-01-03,9,4"
    assert rows(read, f"{table} /  / {below}") == count


def test_notes_with_figures_under_a_narrow_table(read):
    assert rows(read, "item,n / Pen,12 / Ink,30 / Pad,9 /  / Source: the shop, / Updated,2024") == 3
    assert rows(read, "ticket,n / #1,12 / #2,30 / #3,9 /  / #4,5 / #5,7") == 5


@pytest.mark.parametrize("header", ["State (linked to summaries below)", '"State\n(see below)"'])
def test_a_long_header_is_a_header(read, header):
    kb = read({"a.csv": f"{header},Senator,Party\nOhio,Ada Roy,Red\nUtah,Bo Lind,Blue\n"})
    assert (kb.details["header_row"], kb.details["rows"]) == (1, 2)


@pytest.mark.parametrize(
    "text",
    [
        'name,skills\n"Ada,a;b\nBo,c;d\nCy,e;f\n',
        'name,skills,n\nAda,"a;b,1\nBo,c;d,2\nCy,e;f,3\n',
        'name,kind,size\n"Ada,a,1\nBo,b,2\nCy,c,12"\n',
        'subject,predicate,object\na,likes,"b\nc,likes,d\ne,likes,f',
    ],
)
def test_an_open_quote_is_an_error(read, text):
    with pytest.raises(KBQAError, match="quote"):
        read({"a.csv": text})
