"""Ingesting each format beside plain text, and each tokenizer beside its library."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import polars as pl
import pyarrow as pa

import ngramdb as library
from benchmarks.measure import FILE, Comparison, Cost, rounds_option, timed, workspace

TOKENIZED_LINES = 200_000


@click.command()
@click.argument("text", type=FILE)
@rounds_option
def formats(text: Path, rounds: int) -> None:
    """Ingest TEXT as it is, and saved in every other format. Times leave out Python's start."""
    frame, comparison = pl.DataFrame({"text": text.read_text("utf-8").splitlines()}), Comparison()

    def compress(path: Path) -> None:
        with pa.output_stream(path) as sink:
            sink.write(text.read_bytes())

    writers = {
        "text.gz": compress,
        "text.zst": compress,
        "table.jsonl": frame.write_ndjson,
        "table.csv": frame.write_csv,
        "metadata.csv": frame.with_row_index("id").with_columns(weight=pl.col("id") / 7, genre=pl.lit("a")).write_csv,
        "table.tsv": partial(frame.write_csv, separator="\t", quote_style="never"),
        "table.parquet": frame.write_parquet,
        "tokens.parquet": frame.select(tokens=pl.col("text").str.split(" ")).write_parquet,
    }
    with workspace() as folder:
        for name, write in writers.items():
            write(folder / name)
        for _ in range(rounds):
            for name in writers:
                comparison.add(name, "plain text", _ingest(text), _ingest(folder / name))
    comparison.print()


@click.command()
@click.argument("text", type=FILE)
@click.argument("chinese", type=FILE)
@click.option("--hf", default="openai-community/gpt2", show_default=True, help="The Hugging Face model.")
@rounds_option
def tokenizers(text: Path, chinese: Path, hf: str, rounds: int) -> None:
    """A whole ingest, against one batch call of the library on lines that are already in memory."""
    import rjieba
    import sentencepiece
    from tokenizers import Tokenizer

    english, comparison = text.read_text("utf-8").splitlines()[:TOKENIZED_LINES], Comparison()
    with workspace() as folder:
        options = {"model_prefix": folder / "pieces", "vocab_size": 8000, "minloglevel": 2}
        # The sample spans the text, as a user's would: its start may be of one source only.
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(english[:: len(english) // 20_000 + 1]), **options
        )
        pieces = sentencepiece.SentencePieceProcessor(str(folder / "pieces.model"))
        subwords = Tokenizer.from_pretrained(hf)
        subwords.save(str(folder / "tokenizer.json"))
        cases: dict[str, tuple[Callable[[list[str]], object], list[str]]] = {
            "jieba": (lambda lines: list(map(rjieba.cut, lines)), chinese.read_text("utf-8").split("\n") * 10),
            f"hf:{folder / 'tokenizer.json'}": (subwords.compile().encode_batch, english * 5),
            f"sentencepiece:{folder / 'pieces.model'}": (pieces.encode, english),
        }
        for tokenizer, (batch_call, lines) in cases.items():
            (folder / "lines.txt").write_text("\n".join(lines), "utf-8")
            for _ in range(rounds):
                ours = _ingest(folder / "lines.txt", tokenizer=tokenizer)
                comparison.add(tokenizer.partition(":")[0], "the library", timed(batch_call, lines), ours)
    comparison.print()


def _ingest(path: Path, **options: str) -> Cost:
    with workspace() as folder:
        return timed(library.create(folder).ingest, path, **options)
