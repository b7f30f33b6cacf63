import math
import threading
from collections import Counter

import polars as pl
import pytest

import ngramdb
from ngramdb.catalog import documents_query
from ngramdb.catalog.definitions import definitions
from ngramdb.execution import queries
from tests import reference
from tests.support import zipf_lines

LINES = zipf_lines(150, words=12)
VIEWS = [name for name, each in definitions().items() if each.is_view]


def count(lines, order):
    padded = [("<s>", *line.split(), "</s>") for line in lines]
    found = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    del found["<s>",]
    return found


def context_counts(counts):
    totals = Counter()
    for words, times in counts.items():
        totals[words[:-1]] += times
    return totals


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    frame = pl.DataFrame({"text": LINES, "count": [i % 2 for i in range(len(LINES))]})
    db = ngramdb.build(tmp_path_factory.mktemp("views") / "db", frame, order=4)
    db.count(by=["count"])
    db.estimate("add-one", order=2)
    return db


def test_ngrams_equal_a_plain_count(db):
    counts = count(LINES, 4)
    totals, preceded = context_counts(counts), Counter(words[1:] for words in counts)
    expected = {
        (
            len(words),
            *(*words, None, None, None)[:4],
            " ".join(words),
            times,
            None if len(words) == 4 or words[0] == "<s>" else preceded[words],
            times / totals[words[:-1]],
            "<s>" in words or "</s>" in words,
        )
        for words, times in counts.items()
    }
    rows = db.sql("from ngrams").fetchall()
    assert len(rows) == len(expected)
    assert set(rows) == expected


def test_group_ngrams_count_each_group_and_keep_a_clashing_column_apart(db):
    for group in 0, 1:
        counts = count(LINES[group::2], 4)
        totals = context_counts(counts)
        rows = db.sql("select ngram, count, relative_frequency from group_ngrams where group_count = ?", [group])
        assert sorted(rows.fetchall()) == sorted((" ".join(g), c, c / totals[g[:-1]]) for g, c in counts.items())


def test_imported_counts_divide_by_the_sum_of_the_rows_that_they_have(tmp_path):
    (tmp_path / "counts.txt").write_text("a\t10\nb\t6\na b\t3\na a\t1\n")
    db = ngramdb.create(tmp_path / "db")
    db.import_counts(tmp_path / "counts.txt")
    query = "select relative_frequency from ngrams where ngram = 'a b'"
    assert db.sql(query).fetchall() == [(0.75,)]
    db.ingest(["text that is not counted"])
    assert db.sql(query).fetchall() == [(0.75,)]


def test_totals_and_frequencies(db):
    counts = count(LINES, 4)
    n_r = Counter((len(words), times) for words, times in counts.items())
    expected = sorted((n, r, many, (r + 1) * n_r[n, r + 1] / many) for (n, r), many in n_r.items())
    assert db.sql("from freq_of_freq").fetchall() == expected
    assert db.sql("select n, r, n_r from good_turing").fetchall() == [row[:3] for row in expected]
    by_order = [[times for words, times in counts.items() if len(words) == n] for n in (1, 2, 3, 4)]
    assert db.sql("from totals").fetchall() == [(n, len(each), sum(each)) for n, each in enumerate(by_order, 1)]
    assert db.sql("select count(*), count(*) filter (word = '<s>') from vocabulary").fetchall() == [(14, 0)]


def test_probabilities_and_backoffs_spell_the_stored_rows(db):
    model = reference.estimate("modified-kneser-ney", [line.split() for line in LINES], order=4)
    rows = dict(db.sql("select ngram, prob from probabilities where model = 'modified-kneser-ney'").fetchall())
    assert len(rows) == len(count(LINES, 4)) + 1
    for ngram, prob in rows.items():
        *context, word = ngram.split()
        assert prob == pytest.approx(model.prob(word, context))
    weights = db.sql("select context, log10_backoff from backoffs where model = 'modified-kneser-ney'").fetchall()
    assert {context for context, _ in weights} == {ngram.rpartition(" ")[0] for ngram in rows} - {""}
    for context, weight in weights:
        words = context.split()
        assert weight == pytest.approx(math.log10(model.prob("<unk>", words) / model.prob("<unk>", words[1:])))


def test_reconstituted_counts_of_add_one(db):
    counts = count(LINES, 2)
    totals = context_counts(counts)
    expected = {" ".join(g): (c + 1) * totals[g[:1]] / (totals[g[:1]] + 14) for g, c in counts.items() if len(g) == 2}
    rows = db.sql("select ngram, reconstituted_count from reconstituted_counts('add-one')").fetchall()
    assert dict(rows) == pytest.approx(expected)


def test_info_lists_what_the_database_holds(db):
    info = db.info()
    assert info.null_count().sum_horizontal().item() == 0
    sizes = {(kind, name): size for kind, name, size, *_ in info.iter_rows()}
    assert sizes["text", "corpus"] == len(" ".join(LINES).split())
    assert sizes["counts", "corpus"] == len(count(LINES, 4))
    assert sizes["model", "modified-kneser-ney"] == len(count(LINES, 4)) + 1


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_with_nothing_behind_it_is_empty_and_typed(view, db, tmp_path):
    empty = ngramdb.create(tmp_path / "db")
    with empty._store.write():
        pass
    rows, full = empty.sql(f"from {view}"), db.sql(f"from {view}")
    assert rows.fetchall() == []
    assert set(zip(rows.columns, map(str, rows.types), strict=True)) <= set(
        zip(full.columns, map(str, full.types), strict=True)
    )


def test_ids_are_dense_across_appends_and_old_models_keep_their_words(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["a a b\nb a", "", "c"], order=2)
    before = db.sql("select ngram, prob from probabilities order by all")
    rows = before.fetchall()
    db.ingest(pl.DataFrame({"text": ["z z z z z\ny"], "year": [1999]}))
    db.count(order=3)
    db.estimate("witten-bell")
    assert db.sql("from sentences").fetchall() == [
        (0, 0, ["a", "a", "b"]),
        (0, 1, ["b", "a"]),
        (2, 2, ["c"]),
        (3, 3, ["z"] * 5),
        (3, 4, ["y"]),
    ]
    assert db.sql("select doc_id, year from documents").fetchall() == [(0, None), (1, None), (2, None), (3, 1999)]
    with queries.connection() as con:
        assert con.sql(documents_query(db.path, db._store.read())).fetchall() == db.sql("from documents").fetchall()
    assert dict(db.sql("select model, stale from models").fetchall()) == {
        "modified-kneser-ney": True,
        "witten-bell": False,
    }
    assert db.sql("select ngram, prob from probabilities where model like 'mod%' order by all").fetchall() == rows
    assert before.fetchall() == rows


def test_a_relation_with_every_column_outlives_a_write_that_adds_one(tmp_path):
    db = ngramdb.build(tmp_path / "db", ["a b c"], order=2)
    before = db.sql("from ngrams where n = 1")
    rows = before.fetchall()
    db.count(order=4, overwrite=True)
    assert "w4" in db.sql("from ngrams").columns
    assert before.fetchall() == rows


def test_statements_run_once_and_at_once(db, tmp_path):
    db.sql("create temp table mine as select 1 as a")
    db.sql("insert into mine values (2)")
    db.sql(f"copy mine to '{tmp_path}/mine.csv'")
    assert (tmp_path / "mine.csv").read_text() == "a\n1\n2\n"


def test_queries_run_beside_an_open_reader_and_on_other_threads(db):
    reader = db.sql("from range(1000000)").to_arrow_reader(1000)
    first = reader.read_next_batch()
    results = []
    thread = threading.Thread(target=lambda: results.extend(db.sql("select count(*) from totals").fetchall()))
    thread.start()
    thread.join()
    assert results == db.sql("select count(*) from totals").fetchall() == [(4,)]
    assert first.num_rows + reader.read_all().num_rows == 1000000


def test_frames_are_named_by_keyword(db):
    first, second = (db.sql("from words", words=pl.DataFrame({"word": [word]})) for word in "ab")
    assert (first.fetchall(), second.fetchall()) == ([("a",)], [("b",)])


def test_sql_keeps_to_the_resources(db, tmp_path):
    limited = ngramdb.open(db.path, memory="650M", threads=1, temp_dir=tmp_path)
    settings = "select current_setting('threads'), current_setting('memory_limit'), current_setting('temp_directory')"
    [(threads, memory, folder)] = limited.sql(settings).fetchall()
    assert (threads, folder.startswith(str(tmp_path))) == (1, True)
    assert memory.endswith(" MiB")
    assert float(memory.split()[0]) < 400
