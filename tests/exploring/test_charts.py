import math

import polars as pl
import pytest

import ngramdb
from ngramdb import NgramdbError
from ngramdb.cli.exploring import CHARTS
from ngramdb.exploring import charts
from tests.support import zipf_lines

HOSTILE = "</script><img/src=x>"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    frame = pl.DataFrame({"text": [*zipf_lines(99, words=30), f"我们 {HOSTILE}"], "year": [1999, 2000] * 50})
    return ngramdb.build(tmp_path_factory.mktemp("charts") / "db", frame, order=2, name=HOSTILE)


def data(chart):
    return [row for rows in chart.to_dict()["datasets"].values() for row in rows]


@pytest.mark.parametrize(
    ("name", "arguments", "options", "label"),
    [
        ("zipf", [], {}, "w0"),
        ("good-turing", [], {}, "count, r"),
        ("adjusted-counts", [], {}, "&lt;/script&gt;"),
        ("perplexity", [["w0 w1 w2"]], {"methods": ["katz", "stupid-backoff"]}, "undefined: stupid-backoff"),
        ("trend", [["我们", "w0"]], {"by": "year"}, "1999"),
        ("surprisal", ["我们 w0"], {}, "我们"),
    ],
)
def test_each_chart_draws(db, tmp_path, name, arguments, options, label):
    db.plot(name, *arguments, **options, output=tmp_path / "chart.svg")
    assert label in (tmp_path / "chart.svg").read_text("utf-8")


def test_the_command_offers_every_chart():
    assert list(charts.CHARTS) == CHARTS


def test_surprisal_is_in_bits_even_where_infinite(db):
    bits = [float(row["bits"]) for row in data(db.plot("surprisal", "w0 w1", model=HOSTILE))]
    assert sum(bits) == pytest.approx(-db.model(HOSTILE).log10_prob("w0 w1") / math.log10(2), abs=0.02)
    db.estimate("mle")
    assert data(db.plot("surprisal", "unseen", model="mle"))[0]["bits"] == "inf"
    db.drop("mle")


def test_words_stay_text_in_html(db, tmp_path):
    chart = db.plot("surprisal", HOSTILE, output=tmp_path / "chart.html")
    saved = (tmp_path / "chart.html").read_text("utf-8")
    assert 'src="http' not in saved
    for page in saved, chart.to_html(), chart.properties(width=99)._repr_mimebundle_()["text/html"], db._repr_html_():
        assert "img/src=x" in page
        assert "<img/src" not in page


def test_a_different_file_is_kept(db, tmp_path):
    path = tmp_path / "chart.png"
    db.plot("zipf", output=path)
    first = path.read_bytes()
    assert first.startswith(b"\x89PNG")
    db.plot("zipf", output=path)
    with pytest.raises(NgramdbError, match="--overwrite"):
        db.plot("good-turing", output=path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (first, [path])


@pytest.mark.parametrize("suffix", ["svg", "html"])
def test_saving_a_chart_again_succeeds(db, tmp_path, suffix):
    for _ in range(2):
        db.plot("trend", "w0", by="year", output=tmp_path / f"chart.{suffix}")
    assert len(list(tmp_path.iterdir())) == 1


def test_adjusted_counts_of_mle_are_the_counts_in_a_sample_too(tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "SAMPLE_ROWS", 200)
    chart = ngramdb.build(tmp_path / "db", zipf_lines(300, words=15), method="mle").plot("adjusted-counts")
    assert "From one context in" in chart.title.subtitle
    assert [row["adjusted_count"] for row in data(chart)] == [row["count"] for row in data(chart)] != []
