import csv
import gzip
import io
import json
import pickle

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ngramdb.errors import NgramdbError, NgramdbWarning

COLUMNS = {
    "year": [2019, 2020, None, 2021],
    "Text": ['He said "no", twice.', "two\nlines; NA", "2020-01-01", None],
    "code": ["12", "34", "007", "2020-01-01"],
}
TABLE = pa.table(COLUMNS)
JSONL = "".join(json.dumps(row) + "\n" for row in TABLE.to_pylist())


def delimited(columns, **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", JSONL),
        ("a.json", "\ufeff" + JSONL.replace("}\n", "}\r\n\r\n")),
        ("a.jsonl.gz", gzip.compress(JSONL.encode())),
        ("unnamed", JSONL),
        ("a.csv", delimited(COLUMNS)),
        ("a.CSV", "\ufeff" + delimited(COLUMNS, delimiter=";", quoting=csv.QUOTE_ALL) + ";;\r\n \r\n"),
        ("a.csv", "sep=|\n" + delimited(COLUMNS, delimiter="|", lineterminator="\n").rstrip()),
        ("a.csv.gz", gzip.compress((",,\n\n" + delimited(COLUMNS)).encode())),
        ("a.tsv", delimited(COLUMNS, delimiter="\t")),
    ],
    ids=range(9),
)
def test_files_of_characters(read, save, name, content):
    assert read(save(name, content)) == COLUMNS


@pytest.mark.parametrize("rows", [1, 3, 100])
def test_columnar_files(read, tmp_path, rows):
    pq.write_table(TABLE, tmp_path / "a.parquet", row_group_size=rows)
    pyarrow.feather.write_feather(TABLE, tmp_path / "a.arrow", chunksize=rows)
    with pa.ipc.new_stream(tmp_path / "b.arrow", TABLE.schema) as writer:
        writer.write_table(TABLE, rows)
    assert read(tmp_path / "a.parquet") == read(tmp_path / "a.arrow") == read(tmp_path / "b.arrow") == COLUMNS


@pytest.mark.parametrize(
    "convert",
    [
        lambda: TABLE,
        lambda: TABLE.to_batches()[0],
        lambda: TABLE.to_reader(),
        lambda: TABLE.set_column(1, "Text", TABLE["Text"].dictionary_encode()),
        lambda: TABLE.set_column(1, "Text", TABLE["Text"].cast(pa.string_view())),
        lambda: pyarrow.dataset.dataset(TABLE),
        lambda: TABLE.to_pandas(),
        lambda: pl.DataFrame(COLUMNS),
        lambda: pl.DataFrame(COLUMNS).lazy(),
        lambda: duckdb.connect().from_arrow(TABLE),
    ],
)
def test_frames(read, sources, convert):
    assert read(convert()) == COLUMNS
    assert sources(convert())[0].fingerprint() == sources(convert())[0].fingerprint()


@pytest.mark.parametrize("items", [["a b", None, "c"], [["a", "b"], []], [[1, 2], [3]], []])
def test_iterables(read, items):
    assert read(items) == read(iter(items)) == {"text": items}
    assert read(pl.Series(items))["text"] == items


@pytest.mark.parametrize("items", [[1, 2], ["a", ["b"]], [["b"], "a"], [{"text": "a"}], 7, b"a"])
def test_bad_iterables(read, items):
    with pytest.raises(NgramdbError, match="iterable"):
        read(items)


def test_an_empty_table_has_one_chunk_with_its_columns(read, save, tmp_path):
    pq.write_table(TABLE[:0], tmp_path / "a.parquet")
    for empty in tmp_path / "a.parquet", pl.DataFrame(TABLE[:0]), save("a.csv", "year,Text,code"):
        assert read(empty) == {name: [] for name in COLUMNS}


def test_one_huge_row_group_of_repeated_text_comes_in_small_chunks(sources, tmp_path):
    pq.write_table(pa.table({"text": ["word " * 200] * 5000}), tmp_path / "a.parquet")
    chunks = list(sources(tmp_path / "a.parquet")[0].chunks(100_000))
    assert max(chunk.read().text.nbytes for chunk in chunks) < 110_000
    assert max(len(pickle.dumps(chunk)) for chunk in chunks) < 2000
    assert sum(len(chunk.read()) for chunk in chunks) == 5000


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('a,"\n\r;\t é', min_size=1), min_size=1, max_size=6), st.sampled_from(",\t"))
def test_any_text_survives_csv(read, save, texts, separator):
    columns = {"text": texts, "n": list(range(len(texts)))}
    assert read(save("a.csv", delimited(columns, delimiter=separator))) == columns


def test_quotes_that_are_only_characters(read, save):
    assert read(save("a.tsv", 'n\ttext\n1\t"No," he said\n2\t"open\n3\tok\n'))["text"] == [
        '"No," he said',
        '"open',
        "ok",
    ]
    assert read(save("a.csv", 'n,text\n1,a 5" disk\n2,ok\n'))["text"] == ['a 5" disk', "ok"]


def test_a_space_after_each_separator(read, save):
    assert read(save("a.csv", 'n, text, kind\n1, "a, b", x\n')) == {"n": [1], "text": ["a, b"], "kind": ["x"]}


def test_json_columns_that_come_late_or_change_type(read, save):
    rows = [{"text": "a b", "id": 1}] * 2 + [{"id": "x", "text": "c", "when": {"day": "2020-01-01"}}]
    found = read(save("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert found == {"text": ["a b", "a b", "c"], "id": ["1", "1", "x"], "when": [None, None, {"day": "2020-01-01"}]}


def test_a_column_first_seen_past_the_head_is_in_every_chunk(sources, save):
    path = save("a.jsonl", '{"text": "a b c d e f"}\n' * 4000 + '{"text": "c", "late": 1.5}\n')
    schemas = {chunk.read().table.schema for chunk in sources(path)[0].chunks(20_000)}
    assert schemas == {pa.schema({"text": pa.string(), "late": pa.float64()})}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'n,text\n1,fine\n2,"open\n3,lost\n', "a.csv, line 3: a field starts with"),
        ("a.csv", 'n,text\n1,"No," he said\n', "line 2: a field starts with"),
        ("a.csv", "n,text\n1,fine\n2,one, two\n", "line 3: the row has 3 fields and the header has 2"),
        ("a.csv", "the cat sat down\nthe dog ran\n", "no header"),
        ("a.csv", "1,good film\n2,bad film\n", "no header"),
        ("a.csv", "Report\n\nn;text\n1;a\n", "no header"),
        ("a.csv", "title,summary\na,b\n", "give --column.*'title'.*'summary'"),
        ("a.csv", "text,text\na,b\n", "more than one column named 'text'"),
        ("a.csv", b"text\nfine\ncaf\xe9\n", "line 3.*--encoding"),
        ("a.csv", "n,text\n1,a\n".encode("utf-16"), "line 1.*--encoding"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b\n', "a.jsonl, line 2: JSON Lines"),
        ("a.json", '[\n{"text": "a"}\n]', "line 1: JSON Lines"),
        ("a.jsonl", '{"text": 1, "id": "a"}\n', "give --column"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b \\ud83d"}\n', "line 2: .*half of a surrogate pair"),
        ("a.parquet", "PAR1 cut short", "a.parquet as Parquet"),
    ],
    ids=range(15),
)
def test_bad_tables(read, save, name, content, cause):
    with pytest.raises(NgramdbError, match=cause):
        read(save(name, content))


def test_choosing_the_column(sources, save):
    def chosen(inputs, **options):
        return next(sources(inputs, **options)[0].chunks(100)).read().text_column

    assert chosen(save("a.csv", "id,review,stars\n1,good,4.5\n")) == "review"
    assert chosen(pa.table({"url": ["u"], "input_ids": [[1]]})) == "input_ids"
    assert chosen(TABLE, column="CODE") == "code"
    for column, cause in ("body", "no column 'body'.*'year'"), ("year", "neither text"):
        with pytest.raises(NgramdbError, match=cause):
            chosen(TABLE, column=column)


def test_json_keeps_huge_integers_and_reads_nan_as_null(read, save):
    rows = [{"text": "a 😀", "hash": 2**64 - 1}, {"text": float("nan"), "hash": 1}]
    found = read(save("a.jsonl", "\n".join(map(json.dumps, rows))))
    assert found == {"text": ["a 😀", None], "hash": ["18446744073709551615", "1"]}


def test_a_quotation_over_several_rows_of_a_tsv_file_keeps_them(read, save):
    path = save("a.tsv", 'id\ttext\n1\t"I go .\n2\tIt is late .\n3\tGood night ."\n')
    with pytest.warns(NgramdbWarning, match="--input-format csv"):
        assert read(path) == {"id": [1, 2, 3], "text": ['"I go .', "It is late .", 'Good night ."']}
    assert read(path, input_format="csv")["id"] == [1]


def test_commas_in_a_tsv_header_do_not_separate(read, save):
    assert read(save("a.tsv", "text\tscore (a,b,c)\nx y\t1\n")) == {"text": ["x y"], "score (a,b,c)": [1]}


def test_a_csv_columns_type_does_not_depend_on_the_chunks(sources, save):
    (source,) = sources(save("a.csv", "text,v\n" + "a,3.10\n" * 20 + "b,n/a\n"))
    values = {v for chunk in source.chunks(16, loose=True) for v in chunk.read().table["v"].to_pylist()}
    assert values == {"3.10", "n/a"}


@pytest.mark.parametrize("hidden", [[["a"], ["b"]], [{"content": "a"}], {"text": "a"}, b"a"])
def test_an_id_is_not_taken_for_text_that_is_nested_or_binary(read, hidden):
    with pytest.raises(NgramdbError, match="cannot tell which column"):
        read(pa.table({"id": ["doc1"], "data": [hidden]}))
    assert read(pa.table({"title": ["a"], "embedding": [[0.5]]}))["title"] == ["a"]


def test_a_named_pandas_index_is_a_column(read):
    frame = pa.table({"text": ["a", "b"], "url": ["x", "y"]}).to_pandas()
    assert read(frame.set_index("url")) == {"text": ["a", "b"], "url": ["x", "y"]}
    assert read(frame.iloc[[1]]) == {"text": ["b"], "url": ["y"]}
