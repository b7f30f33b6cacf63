"""What each way of making a model smaller costs in perplexity."""

from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa

import ngramdb as library
from benchmarks.building import build_binary
from benchmarks.estimating import query
from benchmarks.measure import FILE, order_option, print_table, workspace
from ngramdb.packing import open_packed

ERROR_RATES = (0.01, 0.1)


@click.command()
@click.argument("train", type=FILE)
@click.argument("test", type=FILE)
@order_option
def size(train: Path, test: Path, order: int) -> None:
    """The perplexity of TEST against the size of the model: packed, quantized, pruned and as a Bloom filter."""
    rows = []
    with workspace() as folder:
        db = library.build(folder / "db", train, order=order)
        model = db.model()
        model.export_arpa(folder / "lm.arpa")

        def add(label: str, ngrams: int, size: int, perplexity: str) -> None:
            rows.append([label, f"{ngrams:,}", f"{size / 2**20:.1f}", f"{size / ngrams:.2f}", perplexity])

        def add_packed(label: str, source: library.Model, **options: Any) -> Path:
            path = folder / f"{len(rows)}.pack"
            source.pack(path, **options)
            add(label, source.ngram_count, path.stat().st_size, f"{library.load(path).perplexity(test).perplexity:.2f}")
            return path

        for label, options in ("KenLM trie", ()), ("KenLM trie, 8 bits", ("-q", "8", "-b", "8", "-a", "255")):
            binary = build_binary(folder / "lm.arpa", folder / label, *options, "trie")
            add(label, model.ngram_count, binary.disk, f"{query(folder / label, test)['including']:.2f}")
        exact = add_packed("`pack`", model)
        for bits in 8, 6, 4:
            add_packed(f"`pack --bits {bits}`", model, bits=bits)
        for counts in [0, 0, 1], [0, 2]:
            label = ",".join(map(str, counts))
            pruned = model.prune(label, counts=counts)
            add_packed(f"`prune --counts {label}`", pruned)
            add_packed("`prune --max-ngrams`", model.prune(f"entropy {label}", max_ngrams=pruned.ngram_count))
        witten_bell = db.estimate("witten-bell")
        add_packed("`witten-bell`, `pack`", witten_bell)
        filters = [
            add_packed(f"`witten-bell`, `pack --bloom --error-rate {rate}`", witten_bell, bloom=True, error_rate=rate)
            for rate in ERROR_RATES
        ]
        print_table(["model", "n-grams", "MiB packed", "bytes an n-gram", "perplexity"], rows)
        unseen = _unseen_ngrams(exact, test)
        rows = [
            [rate, *(f"{np.mean(open_packed(path).levels(unseen, capped=capped) > 0):.3%}" for capped in (False, True))]
            for rate, path in zip(ERROR_RATES, filters, strict=True)
        ]
        print_table(
            ["`--error-rate`", f"false positives among {len(unseen):,} unseen {order}-grams", "when capped"], rows
        )


def _unseen_ngrams(packed: Path, text: Path) -> np.ndarray:
    model = open_packed(packed)
    ids = model.word_ids(pa.array(text.read_text("utf-8").split()))
    ngrams = np.unique(np.lib.stride_tricks.sliding_window_view(ids, model.order), axis=0)
    return ngrams[model.score_ngrams(ngrams)[1] < model.order]
