"""What a database holds, as a table."""

from pathlib import Path
from typing import Any

import polars as pl

from ngramdb.counting.count_sets import describe
from ngramdb.execution.forking import claim_polars
from ngramdb.storage.manifest import FORMAT_VERSION, Manifest, TokenizerSettings
from ngramdb.storage.sweeping import listed_files

SCHEMA = {
    "kind": pl.String,
    "name": pl.String,
    "size": pl.Int64,
    "unit": pl.String,
    "megabytes": pl.Float64,
    "stale": pl.Boolean,
    "details": pl.String,
}


def summarize(root: Path, manifest: Manifest) -> pl.DataFrame:
    def megabytes(*holders: Any) -> float:
        return round(sum((root / path).stat().st_size for path in listed_files(holders)) / 1e6, 3)

    files = len(listed_files(manifest))
    rows: list[tuple[Any, ...]] = [
        ("database", root.name, files, "files", megabytes(manifest), False, f"format version {FORMAT_VERSION}")
    ]
    if parts := manifest.parts:
        details = (
            f"{sum(part.documents.rows for part in parts):,} documents, "
            f"{sum(part.sentences.rows for part in parts):,} sentences, {_tokenizer(manifest.tokenizer)}"
        )
        rows.append(
            ("text", "corpus", sum(part.word_count for part in parts), "words", megabytes(parts), False, details)
        )
    for name, counts in manifest.counts.items():
        ngrams = sum(file.rows for shard in counts.shards for file in shard.counts.values())
        details = f"{describe(counts)}, vocabulary of {counts.vocabulary.size:,}"
        rows.append(("counts", name, ngrams, "n-grams", megabytes(counts), manifest.is_stale(counts), details))
    for name, model in manifest.models.items():
        size = megabytes(model.probabilities, model.backoffs)
        details = f"{model.method}, order {model.order}"
        rows.append(("model", name, model.ngram_count, "n-grams", size, manifest.is_stale(model), details))
    claim_polars()
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _tokenizer(settings: TokenizerSettings | None) -> str:
    settings = settings or TokenizerSettings()
    return f"{settings.name} tokenizer{', lowercase' * settings.lowercase}"
