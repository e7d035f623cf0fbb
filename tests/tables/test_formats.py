"""Every format gives the values that were put in it, or is refused by name."""

import gzip
import io
import json
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from fca_q.errors import InputError, LimitError
from fca_q.extras import MissingExtraError
from fca_q.structure import read_hierarchy
from fca_q.tables import Reading, read_cells, read_context, read_q, read_responses
from fca_q.tables.guessing.wording import read_wording

Q = pd.DataFrame({"item": ["Q1", "Q2", "Q3", "Q4"], "add": [1, 0, 1, 0], "carry": [0, 1, 1, 1]})
NAMED = Q.set_index("item").rename_axis(None)
SCORES = [[1, 0, -1], [0, 1, 1], [1, 1, 0], [0, -1, 0]]
ANSWERS = pd.DataFrame(SCORES, columns=["Q1", "Q2", "Q3"]).replace(-1, np.nan)
ANSWERS.insert(0, "id", ["ann", "bo", "cy", "di"])
CXT = "B\r\n\r\n4\r\n2\r\n\r\nQ1\r\nQ2\r\nQ3\r\nQ4\r\nadd\r\ncarry\r\nX.\r\n.X\r\nXX\r\n.X\r\n"


def is_q(path):
    q = read_q(path)
    return (q.items, q.attributes, q.rows) == (tuple(Q.item), ("add", "carry"), (1, 2, 3, 2))


def scores(path, **options):
    responses = read_responses(path, Reading(**options))
    assert responses.items == ("Q1", "Q2", "Q3")
    return responses.scores.tolist()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def put(tmp_path):
    def write(data, name="table"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.fixture(params=["parquet", "feather", "sav", "dta", "rds", "rda", "json"])
def store(request, tmp_path):
    def write(frame):
        kind = request.param
        path = tmp_path / f"table.{kind}"
        if kind == "json":
            frame.to_json(path, orient="records")
        elif kind in ("parquet", "feather"):
            pytest.importorskip("pyarrow")
            getattr(frame, f"to_{kind}")(path)
        elif kind in ("sav", "dta"):
            getattr(pytest.importorskip("pyreadstat"), f"write_{kind}")(frame, str(path))
        else:
            frame = frame.astype(
                {c: pd.StringDtype("python") for c in frame if frame[c].dtype.kind == "O"}
            )
            frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
            rdata = pytest.importorskip("rdata")
            getattr(rdata, f"write_{kind}")(path, frame if kind == "rds" else {"x": frame})
        return path

    return write


def test_every_role_takes_every_format(store):
    assert is_q(store(Q))
    assert read_context(store(Q)).attributes == ("add", "carry")
    assert scores(store(ANSWERS)) == SCORES
    log = ANSWERS.melt("id", var_name="item", value_name="score").dropna()
    assert scores(store(log)) == SCORES
    edges = pd.DataFrame({"before": ["a"], "after": ["b"]})
    assert read_hierarchy(store(edges), "ab").edges == [("a", "b")]
    texts = {"Q1": 'Add 2, "3"\nand 4.', "Q2": "Carry the one."}
    wording = read_wording(store(pd.DataFrame({"item": [*texts], "text": [*texts.values()]})))
    assert wording.texts["Q2"] == texts["Q2"]
    key = store(pd.DataFrame({"item": ["Q1", "Q2", "Q3"], "key": ["A", "B", "C"]}))
    letters = [["id", "Q1", "Q2", "Q3"], ["ann", "A", "C", "C"], ["bo", "B", "B", "A"]]
    assert scores(letters, key=key) == [[1, 0, 1], [0, 1, 0]]


def test_a_damaged_or_oversized_file_is_refused(store, put, monkeypatch):
    data = store(ANSWERS).read_bytes()
    with pytest.raises(InputError, match="table"):
        read_responses(put(data[: len(data) // 3]))
    monkeypatch.setattr("fca_q.tables.values.MAX_CELLS", 10)
    with pytest.raises(LimitError):
        read_responses(put(data))


def test_a_missing_library_names_the_extra(put, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(MissingExtraError, match=r"SPSS file .*\[formats\]"):
        read_responses(put(b"$FL2@(#) SPSS"))


def test_value_labels_and_declared_missing_codes(tmp_path):
    write, path = pytest.importorskip("pyreadstat").write_sav, tmp_path / "a.sav"
    labels = {item: {0: "no credit", 1: "full credit", 9: "omitted"} for item in Q.item[:3]}
    missing = {item: [9] for item in labels}
    write(ANSWERS.fillna(9), str(path), variable_value_labels=labels, missing_ranges=missing)
    assert scores(path) == SCORES
    coded = pd.DataFrame({"item": [1, 2, 3, 4], "add": [1, 2, 1, 2], "carry": [2, 1, 1, 1]})
    labels = {name: {1: "yes", 2: "no"} for name in NAMED} | {"item": dict(enumerate(Q.item, 1))}
    write(coded, str(path), variable_value_labels=labels)
    assert is_q(path)


def r_value(value, **attributes):
    """A vector or list as R serialises it."""

    def ints(*numbers):
        return np.array(numbers, ">i4").tobytes()

    def text(word):
        return ints(0x40009, len(word)) + word.encode()

    if value is None:
        return ints(254)
    kind = {bool: 10, int: 13, str: 16, bytes: 19}[type(value[0])]
    parts = {16: text, 19: bytes}.get(kind, lambda n: ints(-(2**31) if n is None else n))
    data = ints(
        kind | 0x200 * bool(attributes) | 0x100 * ("class" in attributes), len(value)
    ) + b"".join(map(parts, value))
    for name, part in attributes.items():
        data += ints(0x402, 1) + text(name) + part
    return data + (ints(254) if attributes else b"")


@pytest.fixture
def rds(put):
    pytest.importorskip("rdata")
    return lambda value: put(gzip.compress(b"X\n\0\0\0\2\0\4\0\0\0\2\3\0" + value), "a.rds")


@pytest.mark.parametrize("kind", [int, bool, str])
def test_r_matrices(rds, kind):
    def matrix(cells, *names):
        extra = {"dimnames": r_value([r_value(part) for part in names])} if names else {}
        return rds(r_value(cells, dim=r_value([4, len(cells) // 4]), **extra))

    cells = [kind(cell) for cell in NAMED.to_numpy().ravel("F")]
    assert is_q(matrix(cells, list(Q.item), list(NAMED)))
    assert read_q(matrix(cells, None, list(NAMED))).attributes == ("add", "carry")
    assert read_q(matrix(cells, list(Q.item), None)).items == tuple(Q.item)
    assert read_q(matrix(cells)).rows == (1, 2, 3, 2)
    if kind is not str:
        cells = [None if cell < 0 else kind(cell) for cell in np.ravel(SCORES, "F")]
        assert scores(matrix(cells, None, ["Q1", "Q2", "Q3"])) == SCORES


def test_r_factors_tibbles_and_user_missing_codes(rds):
    spss = {"class": r_value(["haven_labelled_spss", "haven_labelled"]), "na_values": r_value([9])}
    columns = [
        r_value([2, 1, 2, 1], levels=r_value(["0", "1"]), **{"class": r_value(["factor"])}),
        r_value([0, 1, 1, 9], **spss),
        r_value([1, None, 2, 2], levels=r_value(["1", "0"]), **{"class": r_value(["factor"])}),
    ]
    about = {"class": r_value(["tbl_df", "tbl", "data.frame"]), "row.names": r_value([7, 3, 1, 2])}
    path = rds(r_value(columns, names=r_value(["Q1", "Q2", "Q3"]), **about))
    assert scores(path) == [[1, 0, 1], [0, 1, -1], [1, 1, 0], [0, -1, 0]]


def test_an_r_list_is_read_as_a_workbook(rds):
    q = r_value([1, 0, 1, 0, 1, 1], dim=r_value([3, 2]))
    answers = r_value([1, 0, 0, 1, 1, 1], dim=r_value([2, 3]))
    path = rds(r_value([answers, q, r_value(["a note"])], names=r_value(["data", "q.matrix", "n"])))
    assert read_q(path).rows == (1, 2, 3)
    assert read_responses(path).scores.tolist() == [[1, 0, 1], [0, 1, 1]]
    path = rds(r_value([answers, q], names=r_value(["one", "two"])))
    with pytest.raises(InputError, match=r"'one'.*'two'"):
        read_q(path)
    assert read_q(path, Reading(q_sheet="two")).rows == (1, 2, 3)
    with pytest.raises(InputError, match="holds no table"):
        read_q(rds(r_value([1, 2])))


@pytest.mark.parametrize(
    "text",
    [
        *(Q.to_json(orient=o) for o in ("records", "columns", "index", "split", "table")),
        *(NAMED.to_json(orient=o) for o in ("columns", "index", "split")),
        Q.to_json(orient="records", lines=True),
        json.dumps(Q.to_dict("list"), indent=2),
        json.dumps({"title": "A test", "Q": Q.to_dict("records")}),
        json.dumps([list(Q), *Q.to_numpy().tolist()]),
        json.dumps({"items": list(Q.item), "skills": list(NAMED), "Q": NAMED.to_numpy().tolist()}),
        json.dumps([row | {"_row": name} for name, row in NAMED.to_dict("index").items()]),
        '{"Q1": ["add"], "Q2": ["carry"], "Q3": ["add", "carry"], "Q4": ["carry"]}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_q_matrices(save, text, encoding):
    assert is_q(save(text, "q.txt", encoding))


def test_json_without_a_header(save):
    for text in (
        '{"Q": [[true, false], [true, true]]}',
        "[1, 0]\n[1, 1]\n",
        '{"a":[1,0],"b":[1,1]}',
    ):
        assert read_q(save(text, "q.json")).rows == (1, 3)
    wording = read_wording(save('{"Q1": "Add two and two.", "Q2": "Carry the one."}', "w.json"))
    assert tuple(wording.texts) == ("Q1", "Q2")
    for text in ('[["a", "b"], ["b", "c"]]', '["a -> b", "b -> c"]'):
        assert read_hierarchy(save(text, "h.json"), "abc").edges == [("a", "b"), ("b", "c")]
    for text in ('{"b": "a"}', '{"a": {"a": 0, "b": 0}, "b": {"a": 1, "b": 0}}'):
        with pytest.raises(InputError, match="either way round"):
            read_hierarchy(save(text, "h.json"), "ab")
    letters = [["id", "Q1", "Q2", "Q3"], ["ann", "A", "C", "C"], ["bo", "B", "B", "A"]]
    key = save('{"Q1": "A", "Q2": "B", "Q3": "C"}', "key.json")
    assert scores(letters, key=key) == [[1, 0, 1], [0, 1, 0]]


def test_the_column_numbers_of_pandas_are_no_row(save, tmp_path):
    frame = pd.DataFrame(NAMED.to_numpy())
    for orient in ("records", "columns", "split", "values"):
        assert read_q(save(frame.to_json(orient=orient), "q.json")).rows == (1, 2, 3, 2)
    assert read_q(save('{"columns": ["a", "b"], "data": [[0, 1], [1, 1]]}', "q")).rows == (2, 3)
    assert read_q(save('{"items": ["a", "b"], "Q": [[0, 1, 1], [1, 1, 0]]}', "q")).rows == (6, 3)
    pytest.importorskip("pyarrow")
    frame.to_parquet(tmp_path / "q")
    assert read_q(tmp_path / "q").rows == (1, 2, 3, 2)


def test_nested_json_answers(save):
    people = {row.id: row.drop("id").dropna().to_dict() for _, row in ANSWERS.iterrows()}
    logs = [
        {"user_id": name, "logs": [{"exer_id": i, "score": s} for i, s in answers.items()]}
        for name, answers in people.items()
    ]
    for value in (people, logs, [{"id": n, "answers": a} for n, a in people.items()]):
        assert scores(save(json.dumps(value), "r.json")) == SCORES


@pytest.mark.parametrize(
    "text",
    [
        "// Q\n[[1]]",
        "[[1, 0], [1]]",
        '[{"a": 1}',
        '{"a": 1, "a": 0}',
        "[" * 10**5,
        '{"format": "fca-q fit"}',
    ],
    ids=range(6),
)
def test_json_that_is_no_table(save, text):
    with pytest.raises(InputError, match="JSON"):
        read_q(save(text, "q.json"))


@pytest.mark.parametrize("name", ["q.ctx", "q.csv", "q.json", "q.dat", "q"])
def test_burmeister_under_any_name(save, put, name):
    old_mac = save(CXT.replace("\n", ""), f"mac-{name}")
    for path in (old_mac, save(CXT, name), put(gzip.compress(CXT.encode()), f"{name}.gz")):
        assert is_q(path)
        assert read_context(path).objects == tuple(Q.item)


def test_archives(put, monkeypatch):
    text = Q.to_csv(index=False)
    assert is_q(put(zipped({"a/": "", "a/q.csv": text, "__MACOSX/a/._q.csv": "x"}), "q.zip"))
    assert is_q(put(zipped({"q.csv.gz": gzip.compress(text.encode())})))
    with pytest.raises(InputError, match=r"zip archive of 2 files \('q.csv'"):
        read_q(put(zipped({"q.csv": text, "r.csv": text})))
    monkeypatch.setattr("fca_q.tables.formats.files.MAX_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacked"):
        read_q(put(zipped({"q.csv": "1,0\n" * 1000})))


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b'<?xml version="1.0"?>\n<ConceptualSystem/>', "ConExp"),
        ('<?xml version="1.0"?><q/>'.encode("utf-16"), "XML"),
        (b"<q>\n<item>1</item></q>", "XML"),
        (b"<!DOCTYPE html><table>", "HTML"),
        (b"%PDF-1.7\n", "PDF"),
        (pickle.dumps([[1, 0]]), "pickle"),
        (pickle.dumps({"Q": [[1, 0]]}, protocol=0), "pickle"),
        (b"\x89PNG\r\n", "image"),
        (b"HEADER RECORD*******LIBRARY", "SAS"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
    ],
    ids=range(10),
)
def test_other_formats_are_named(put, data, kind):
    for read in (read_q, read_context, read_responses, lambda p: read_hierarchy(p, "ab")):
        with pytest.raises(InputError, match=f"table is .*{kind}"):
            read(put(data))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *(("big5", names) for names in ("加法,減法", "屬性1,屬性2")),
        *(("shift_jis", names) for names in ("足し算,引き算", "分数,小数")),
        *(("gbk", names) for names in ("加法,减法", "加,乘", "分数约分,通分")),
        *(("cp1252", names) for names in ("Größe,Maß", "café,thé", "Subtração,Adição")),
    ],
)
def test_short_files_in_legacy_encodings(save, encoding, names):
    path = save(f"item,{names}\nQ1,1,0\nQ2,0,1\n", encoding=encoding)
    assert read_q(path).attributes == tuple(names.split(","))


@pytest.mark.parametrize("mark", [" ", "\t", ","])
def test_quotes_as_r_escapes_them(save, mark):
    text = '"the \\"x\\" rule"|"C:\\"|"5\\" wide"\n"Q1"|1|0|0\n"Q2"|0|1|1\n'.replace("|", mark)
    assert read_q(save(text)).attributes == ('the "x" rule', "C:\\", '5" wide')


def workbook(path, rows, *merges):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    book.create_sheet("Sums").append(["=1+1"])
    book.save(path)
    return path


def test_merged_cells(tmp_path):
    path, body = tmp_path / "q.xlsx", [["Q1", "x"], ["Q2", "", "x"], ["Q3", "x"], ["Q4"]]
    assert is_q(workbook(path, [["My test"], list(Q), *body], "A1:C1", "C4:C6"))
    header = [["item", "Attributes"], [None, "add", "carry"]]
    assert is_q(workbook(path, [*header, *body], "A1:A2", "B1:C1", "C4:C6"))
    assert is_q(workbook(path, [list(Q), [], *body], "A1:A2", "B1:B2", "C1:C2", "C4:C6"))
    assert read_q(workbook(path, [list(Q), *body[:3]], "B4:C4")).rows == (1, 2, 3)
    pairs = [["item", "skill"], ["Q1", "add"], ["Q2", "carry"], ["Q3", "add"], [None, "carry"]]
    assert is_q(workbook(path, [*pairs, ["Q4", "carry"]], "A4:A5"))


def test_merged_cells_and_formulas_in_open_document(tmp_path):
    pytest.importorskip("odf")
    path = tmp_path / "q.ods"
    Q.set_index(["carry", "item"]).iloc[[1, 2, 0]].to_excel(path, engine="odf")
    assert [row[0] for row in read_cells(path)] == ["carry", "1", "1", "0"]
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    end = b"</table:table-row>"
    formula = b'<table:table-cell table:formula="of:=1"/>'
    parts["content.xml"] = parts["content.xml"].replace(end, formula + end, 1)
    path.write_bytes(zipped(parts))
    with pytest.raises(InputError, match="row 1, column 4 is a formula"):
        read_cells(path)


@pytest.mark.parametrize(
    ("kind", "value", "mark"),
    [
        ("", "<v/>", None),
        ("", "", None),
        ("", "<v>0</v>", None),
        ("", "<v>1</v>", 1),
        (' t="str"', "<v></v>", 0),
    ],
)
def test_a_formula_needs_a_value(tmp_path, kind, value, mark):
    path = workbook(tmp_path / "q.xlsx", [list(Q), ["Q1", "x"], ["Q2", "=B2", "x"]])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    before, rest = parts["xl/worksheets/sheet1.xml"].split('<c r="B3">')
    after = rest.split("</c>", 1)[1]
    parts["xl/worksheets/sheet1.xml"] = f'{before}<c r="B3"{kind}><f>B2</f>{value}</c>{after}'
    path.write_bytes(zipped(parts))
    if mark is None:
        with pytest.raises(InputError, match="cell B3 is a formula"):
            read_q(path)
    else:
        assert read_q(path).rows == (1, 2 + mark)
