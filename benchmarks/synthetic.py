"""A large corpus made from a small one, whose vocabulary and n-grams keep growing as real text's do."""

from pathlib import Path

import click
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measure import FILE

FUNCTION_WORDS = 64
COMMON_WORDS = 32_768
NEW_SHARE = 0.4


@click.command()
@click.argument("text", type=FILE)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--times", default=10, show_default=True, help="How many times as long the output is.")
def grow(text: Path, output: Path, times: int) -> None:
    """Write a corpus several times as long as TEXT, made of variants of it.

    Each variant keeps the 64 commonest words, swaps every other word for one of like frequency, and respells 40% of
    the rare words. The skew of the text stays, and most of each variant's longer n-grams are new.
    """
    sentences = pc.utf8_split_whitespace(pa.array(text.read_text("utf-8").strip().split("\n"), pa.large_string()))
    tokens = sentences.flatten().dictionary_encode()
    by_rank = np.argsort(-np.bincount(tokens.indices), kind="stable")
    ranks = np.argsort(by_rank)[tokens.indices]
    words, rank = tokens.dictionary.take(by_rank), np.arange(len(by_rank))
    band = np.where(rank < FUNCTION_WORDS, rank, FUNCTION_WORDS + np.log2(rank + 1).astype(int))
    random = np.random.default_rng(0)
    with output.open("x", encoding="utf-8") as file:
        for variant in range(times):
            swapped = words.take(np.lexsort([random.random(len(words)), band]))
            is_new = (rank >= COMMON_WORDS) & (random.random(len(words)) < NEW_SHARE)
            spelled = pc.if_else(is_new, pc.utf8_replace_slice(swapped, 1, 1, f"{variant}x"), swapped)
            lists = pa.ListArray.from_arrays(sentences.offsets, spelled.take(ranks))
            file.write("\n".join(pc.binary_join(lists, pa.scalar(" ", pa.large_string())).to_pylist()) + "\n")
