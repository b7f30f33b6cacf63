"""Whole jobs on real corpora, against KenLM's programs and published figures."""

import math
import subprocess

import polars as pl
import pytest

import ngramdb

pytestmark = pytest.mark.external

# What lmplz and query 0.3.0 give: tokens, OOVs, perplexity with and without them, and the ARPA header's counts.
BROWN = [53381, 420093, 799237, 931415, 926730]
MIXED = [603614, 4720580, 10765141, 14510466, 15680838]
KENLM = {
    "brown": (60012, 1539, {3: (335.7854, 269.8524), 5: (331.8367, 266.6619)}, BROWN),
    "mixed": (1283283, 21265, {3: (135.3034, 110.0504), 5: (123.2137, 100.0820)}, MIXED),
}


def read_arpa(path):
    lines = pl.Series(path.read_text("utf-8").splitlines())
    fields = lines.filter(lines.str.contains("\t")).str.split_exact("\t", 2).struct.unnest()
    return fields.select(
        ngram="field_1",
        log10_prob=pl.when(pl.col("field_1") != "<s>").then(pl.col("field_0").cast(float)).otherwise(0),
        log10_backoff=pl.col("field_2").cast(float).fill_null(0),
    ).sort("ngram")


def assert_equals_lmplz(model, train, folder, *options):
    """Returns the model's export, and how many rows it has."""
    ours, theirs = folder / "ours.arpa", folder / "theirs.arpa"
    command = ["lmplz", "-o", str(model.order), "-S", "500M", "-T", folder, "--text", train, "--arpa", theirs, *options]
    subprocess.run(command, check=True, capture_output=True)
    model.export_arpa(ours)
    got, expected = read_arpa(ours), read_arpa(theirs)
    # The export fills in missing contexts, so the tables must hold every row themselves. Only <s> is no row.
    assert model.ngram_count == len(expected) - 1
    assert got["ngram"].equals(expected["ngram"])
    for column in "log10_prob", "log10_backoff":
        assert (got[column] - expected[column]).abs().max() < 1e-4
    return ours, len(expected)


@pytest.mark.parametrize("name", KENLM)
def test_counts_and_perplexities_are_kenlms(name, corpora, tmp_path):
    tokens, oovs, perplexities, header = KENLM[name]
    db = ngramdb.build(tmp_path, corpora / f"{name}.train.txt", order=5, name="5")
    db.estimate(order=3, name="3")
    rows = db.sql("select count(*) from probabilities where model = '5' group by n order by n").fetchall()
    # ARPA lists <s> among the unigrams.
    assert [count for (count,) in rows] == [header[0] - 1, *header[1:]]
    for order, expected in perplexities.items():
        result = db.model(str(order)).perplexity(corpora / f"{name}.test.txt")
        assert (result.token_count, result.oov_count) == (tokens, oovs)
        assert (result.perplexity, result.perplexity_excluding_oov) == pytest.approx(expected, rel=1e-5)


def test_the_export_of_brown_is_lmplzs_row_by_row_and_scores_alike_in_kenlm(corpora, tmp_path):
    import kenlm

    train = corpora / "brown.train.txt"
    model = ngramdb.build(tmp_path / "db", train, order=5).model()
    ours, rows = assert_equals_lmplz(model, train, tmp_path)
    assert rows == sum(BROWN)
    lines = (corpora / "brown.test.txt").read_text().splitlines()
    loaded = kenlm.Model(str(ours))
    scores = model.score(pl.DataFrame({"text": lines}))["log10_prob"].to_list()
    assert scores == pytest.approx([loaded.score(line) for line in lines], rel=1e-5)


@pytest.mark.parametrize(("order", "thresholds"), [(5, [0, 0, 1]), (5, [0, 1, 2]), (3, [0, 1, 2]), (3, [1, 2])])
def test_count_pruning_of_brown_is_lmplzs_row_by_row(order, thresholds, corpora, tmp_path):
    train = corpora / "brown.train.txt"
    pruned = ngramdb.build(tmp_path / "db", train, order=order).prune(name="pruned", counts=thresholds)
    _, rows = assert_equals_lmplz(pruned, train, tmp_path, "--prune", *map(str, thresholds))
    assert rows < sum(BROWN[:order]) / 3


@pytest.mark.parametrize("thresholds", [[0], [0, 0, 1]])
def test_pruning_only_the_top_order_or_nothing_is_lmplzs(thresholds, corpora, tmp_path):
    train = corpora / "brown.train.txt"
    pruned = ngramdb.build(tmp_path / "db", train, order=3).prune(name="pruned", counts=thresholds)
    assert_equals_lmplz(pruned, train, tmp_path, "--prune", *map(str, thresholds))


def test_penn_treebank_has_the_published_kn5_perplexity(tmp_path):
    from treebank import penn

    model = ngramdb.build(tmp_path, penn["train"].splitlines(), order=5).model()
    result = model.perplexity(penn["test"].splitlines())
    assert result.token_count == 82430
    assert result.perplexity == pytest.approx(141.1861, abs=1e-3)
    assert result.cross_entropy_bits == pytest.approx(math.log2(141.1861))
