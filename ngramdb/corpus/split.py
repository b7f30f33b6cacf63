"""A seeded split of a corpus into training, development and test documents."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ngramdb.arrays import to_arrow, to_numpy, to_table
from ngramdb.errors import NgramdbError
from ngramdb.execution.progress import track
from ngramdb.execution.resources import Resources
from ngramdb.reading import Documents, ReadOptions, Source, resolve
from ngramdb.reading.columns import conform, unify
from ngramdb.reading.locations import explained, locate
from ngramdb.storage.outputs import saving
from ngramdb.tokenizing import strings

PARTS = ("train", "dev", "test")
CHUNK_BYTES = 4 << 20
# Each run of this many documents gives each part its share, so even a small corpus is split as asked.
RUN = 1 << 16


def split(
    inputs: Any,
    options: ReadOptions,
    output_folder: str | os.PathLike[str],
    *,
    dev: float = 0.05,
    test: float = 0.05,
    seed: int = 0,
    overwrite: bool = False,
    resources: Resources,
) -> pa.Table:
    """Write train, dev and test files, with the documents in their order. Returns `split, file, documents`.

    Text files give text, and any other input gives Parquet with all of its columns.
    """
    if not (dev >= 0 and test >= 0 and 0 < dev + test < 1):
        raise NgramdbError(f"--dev and --test are shares whose sum is between 0 and 1, not {dev} and {test}")
    if seed < 0:
        raise NgramdbError(f"--seed must be 0 or more, not {seed}")
    if locate(output_folder).is_remote:
        raise NgramdbError("split writes to a local folder, not to S3")
    folder = Path(output_folder)
    with tempfile.TemporaryDirectory(prefix="ngramdb-scratch-", dir=resources.temp_dir) as scratch:
        sources = resolve(inputs, options, None, Path(scratch))
        is_text = options.documents != "file" and all(source.is_text for source in sources)
        total, schema = _survey(sources)
        shares = [share for share in (dev, test) if share]
        if total <= len(shares):
            raise NgramdbError(f"cannot split {sources[0].name}: it has only {total} documents")
        files = [f"{part}.{'txt' if is_text else 'parquet'}" for part in PARTS]
        names = {number: name for number, name in enumerate(files) if (1, dev, test)[number]}
        if left := next((name for name in files if name not in names.values() and (folder / name).exists()), None):
            raise NgramdbError(
                f"{folder / left} is not part of this split, and may overlap it: remove it, or write to another folder"
            )
        paths = {number: folder / name for number, name in names.items()}
        read = {Path(source.path).resolve() for source in sources if source.path}
        if clash := next((path for path in paths.values() if path.resolve() in read), None):
            raise NgramdbError(f"{clash} is one of the inputs: write the split to another folder")
        with explained(folder, "write"), ExitStack() as stack:
            folder.mkdir(parents=True, exist_ok=True)
            # The files that exist are settled first, so that a refusal leaves no mixture of two splits.
            order = sorted(paths, key=lambda number: paths[number].exists())
            drafts = {number: stack.enter_context(saving(paths[number], overwrite)) for number in order}
            ending = ("\n\n" if options.documents == "paragraph" else "\n") if is_text else None
            counts = _write(sources, _assignments(total, dev, test, seed), drafts, schema, ending)
    return to_table(
        {
            "split": strings.from_list([PARTS[number] for number in names]),
            "file": strings.from_list([str(folder / name) for name in names.values()]),
            "documents": counts[list(names)],
        }
    )


def _documents(sources: list[Source]) -> Iterator[Documents]:
    """The inputs' documents, with the text under the name that the first input gives it."""
    column = None
    for source in sources:
        for chunk in source.chunks(CHUNK_BYTES):
            documents, column = chunk.read(), column or chunk.text_column
            if documents.text_column != column:
                if column in documents.table.column_names:
                    raise NgramdbError(f"the text of {source.name} is not in its column {column!r}: give --column")
                documents = Documents(documents.table.rename_columns({documents.text_column: column}), column)
            if source.is_text:
                is_filled = to_numpy(pc.binary_length(pc.utf8_trim_whitespace(documents.text))) > 0
                documents = Documents(documents.table.filter(to_arrow(is_filled)), documents.text_column)
            yield documents


def _survey(sources: list[Source]) -> tuple[int, pa.Schema]:
    total, schema = 0, pa.schema([])
    for documents in _documents(sources):
        total, schema = total + len(documents), unify([schema, documents.table.schema])
    return total, schema


def _assignments(total: int, dev: float, test: float, seed: int) -> Iterator[np.ndarray]:
    """Each document's part. A part that has a share gets at least one document, and so does training."""
    dev_total = min(max(round(total * dev), dev > 0), total - 1 - (test > 0))
    test_total = min(max(round(total * test), test > 0), total - 1 - dev_total)
    left = np.array([total - dev_total - test_total, dev_total, test_total])
    # Unlike Generator, RandomState gives the same numbers in every version of NumPy.
    random = np.random.RandomState(np.random.MT19937(seed))
    while remaining := int(left.sum()):
        size = min(RUN, remaining)
        counts = np.diff([0, *(int(bound) * size // remaining for bound in np.cumsum(left))])
        left -= counts
        yield random.permutation(np.repeat(np.arange(len(PARTS)), counts))


def _write(
    sources: list[Source], runs: Iterator[np.ndarray], paths: dict[int, Path], schema: pa.Schema, ending: str | None
) -> np.ndarray:
    counts, ahead = np.zeros(len(PARTS), np.int64), np.zeros(0, np.int64)
    with ExitStack() as stack:
        files = {number: stack.enter_context(pa.OSFile(str(path), "wb")) for number, path in paths.items()}
        if ending is None:
            files = {number: stack.enter_context(pq.ParquetWriter(file, schema)) for number, file in files.items()}
        for documents in track(_documents(sources), "splitting"):
            while len(ahead) < len(documents):
                ahead = np.append(ahead, next(runs))
            parts, ahead = ahead[: len(documents)], ahead[len(documents) :]
            counts += np.bincount(parts, minlength=len(PARTS))
            for number in np.unique(parts):
                chosen = to_arrow(parts == number)
                if ending is None:
                    files[number].write_table(conform(documents.table, schema).filter(chosen))
                else:
                    ended = pc.binary_join_element_wise(documents.text.filter(chosen), *strings.from_list(["", ending]))
                    files[number].write(strings.unpack(ended)[0])
    return counts
