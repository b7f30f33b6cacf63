"""Queries on an open database, and collocations against NLTK."""

import warnings
from pathlib import Path
from statistics import median

import click

import ngramdb as library
from benchmarks.measure import FILE, Comparison, duration, order_option, print_table, rounds_option, timed, workspace

SENTENCE = "The company denied the report that it would sell its share of the mine ."
QUERIES = {
    "`probabilities` after two given words": (
        "select w3, prob from probabilities where n = 3 and w1 = 'denied' and w2 = 'the' order by prob desc"
    ),
    "`ngram_count`": "from ngram_count('denied the report')",
    "`prob`": "select prob('lm', 'The company denied the', 'report')",
    "`predict`, top 10": "from predict('lm', 'The company denied the') limit 10",
    "`predict`, every word": "from predict('lm', 'The company denied the')",
    "`score`, one sentence": f"from score('lm', '{SENTENCE}')",
    "`concordance`": "from concordance('denied the')",
    "`collocations` of a word": "from collocations('denied')",
    "`collocations` of a word, within 5": "from collocations('denied', span := 5)",
}
THREE_SENTENCES = ["the cat sat on the mat", "the dog sat", "a cat and a dog ran"]


@click.command()
@click.argument("text", type=FILE)
@order_option
@rounds_option
def queries(text: Path, order: int, rounds: int) -> None:
    """Time SQL on an open database of TEXT, and rank all its bigram collocations beside NLTK."""
    with workspace() as folder:
        db = library.build(folder, text, order=order, name="lm")
        db.sql("from models").fetchall()
        rows = []
        for name, query in QUERIES.items():
            first, *later = (timed(lambda q: db.sql(q).to_arrow_table(), query).seconds for _ in range(1 + rounds))
            rows.append([name, duration(first), duration(median(later))])
        print_table(["query", "first time", "again"], rows)
        comparison = Comparison()
        ours = timed(lambda: db.collocations().to_arrow_table())
        comparison.add("rank all bigrams", "NLTK", timed(_rank_in_nltk, text), ours)
        comparison.print()


def _rank_in_nltk(text: Path) -> None:
    from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder

    with text.open(encoding="utf-8") as lines:
        BigramCollocationFinder.from_documents(map(str.split, lines)).score_ngrams(BigramAssocMeasures.likelihood_ratio)


@click.command()
def tiny() -> None:
    """Build a model of three sentences and measure their perplexity, in a process that has done so before."""

    def job() -> None:
        with workspace() as folder:
            library.build(folder, THREE_SENTENCES).perplexity(THREE_SENTENCES)

    with warnings.catch_warnings(action="ignore", category=library.NgramdbWarning):
        first, *later = (timed(job).seconds for _ in range(21))
    print_table(["job", "first time", "again"], [["three sentences", duration(first), duration(median(later))]])
