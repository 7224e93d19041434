import pytest

from kbqa import KBQAError, ReadOptions
from kbqa.commonsense.dataset import Dataset
from kbqa.commonsense.files import Fact, read_facts, read_queries

ATOMIC = """\
event,oReact,xIntent,prefix,split
PersonX wins ___,"[""Sad."", ""none""]",[],"[""wins""]",dev
Person X rests,[],"[""to help Person Y""]","[""rests""]",tst
"""


@pytest.fixture
def read(tmp_path):
    def read_text(text, reader=read_facts):
        (tmp_path / "file.txt").write_bytes(text.encode())
        return list(reader(tmp_path / "file.txt", ReadOptions()))

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "UsedFor\thammer\tdrive nails\t3.46\nIsA\thammer\tfruit\t0\n",
        "hammer\tUsedFor\tdrive nails\n",
        '\ufeffHammer,used for,"drive  nails"\r\n\r\n',
        "Tools\n\nHead;Relation;Tail;Score\nhammer;USED_FOR;drive nails;0,9\n",
        "tail|head|relation|note\ndrive nails|hammer|/r/UsedFor|checked\n",
        "hammer;UsedFor;drive nails;0,9\nhammer;IsA;red, round;0,0\n",
        "hammer,UsedFor,drive\tnails\n",
        "concept,relation,tail\nhammer,UsedFor,drive nails\n",
        ",head,relation,tail\n0,hammer,UsedFor,drive nails\n",
    ],
)
def test_tuples_as_people_save_them(read, text):
    assert read(text) == [Fact("hammer", "UsedFor", "drive nails")]


@pytest.mark.parametrize(
    "text",
    [
        ATOMIC,
        "Events\n\n" + ATOMIC.upper().replace("\n", "\r\n"),
        ATOMIC.replace(" ", "\xa0").replace("oReact", "O React").replace("tst", "test"),
        'split;oReact;event;xIntent\ndev;["sad", "none"];PersonX wins ___;[]\n'
        'tst;[];PersonX rests;["to help PersonY"]\n',
    ],
)
def test_atomic(read, text):
    assert read(text) == [
        Fact("personx wins ___", "oReact", "sad", "dev"),
        Fact("personx wins ___", "oReact", "none", "dev"),
        Fact("personx rests", "xIntent", "to help persony", "tst"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no true tuples"),
        ("a\tIsA\tb\nc\tIsA\n", "line 2: .* is not a tuple"),
        ("a,IsA,b\nc,IsA,red, round\n", "line 2: the fourth cell"),
        ("event,xIntent\nPersonX wins,to rest\n", "line 2: .* not a list of tails"),
        ("a,IsA,b,NaN\n", "line 1: the fourth cell"),
        ("head,relation,score\na,IsA,1\n", "line 1: the header .* lacks a column"),
        (ATOMIC.replace("tst", "holdout"), "line 3: 'holdout' is no split"),
        (f"{'a' * 201}\tIsA\tb\n", "at most 200 characters"),
    ],
)
def test_bad_files_are_named(read, text, cause):
    with pytest.raises(KBQAError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "hammer\tUsedFor\n",
        "hammer,UsedFor,?\r\n\r\n",
        "Asked\nRelation;Head\nUsedFor;hammer",
        "UsedFor\thammer\n",
        ",head,relation\n0,hammer,UsedFor\n",
    ],
)
def test_queries_as_people_save_them(read, text):
    assert [cells for _, cells in read(text, read_queries)] == [["hammer", "UsedFor"]]


def test_accents_have_one_spelling(read):
    assert read("cafe\u0301\tIsA\tcafe\u0301\n") == [Fact("café", "IsA", "café")]


def test_held_out_heads_are_not_trained_on(tmp_path):
    lines = (f"thing {n // 2}\tIsA\tkind {n}\n" for n in range(400))
    (tmp_path / "own.tsv").write_text("".join(lines))
    training, validation = (
        {f.head for f in facts} for facts in Dataset(tmp_path / "own.tsv").splits
    )
    assert (len(training), len(validation), training & validation) == (190, 10, set())


def test_a_test_split_never_trains(tmp_path):
    (tmp_path / "atomic.csv").write_text(ATOMIC)
    assert {f.split for f in Dataset(tmp_path / "atomic.csv").splits[0]} == {"dev"}


def test_the_official_files(shared_data):
    conceptnet = Dataset(shared_data / "conceptnet")
    assert [*map(len, conceptnet.splits), len(conceptnet.test)] == [100_000, 1200, 1200]
    events = Dataset(shared_data / "atomic")
    assert len({fact.relation for fact in events.test}) == 9
    assert {fact.head for fact in events.test}.isdisjoint(f.head for f in events.splits[0])
