"""Reading n-grams with counts: tables, and the `words TAB count` lines of SRILM and of Google's Web 1T."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_numpy
from ngramdb.errors import NgramdbError
from ngramdb.limits import MAX_ORDER
from ngramdb.markers import BOS, EOS, MARKERS
from ngramdb.reading import Chunk, ReadOptions, Source, resolve
from ngramdb.reading.frames import is_frame
from ngramdb.reading.resolving import file_source, find_files, identify
from ngramdb.reading.streams import TextFile
from ngramdb.tokenizing import rules

# Google writes the markers in capitals.
CAPITAL_MARKERS = [marker.upper() for marker in MARKERS]


class BadRow(Exception):
    """Its arguments are a row of the chunk and what is wrong with it."""


@dataclass
class CountRows:
    """Row i is the words `words[tokens[offsets[i]:offsets[i + 1]]]`, seen `counts[i]` times."""

    words: pa.Array
    tokens: np.ndarray
    offsets: np.ndarray
    counts: np.ndarray


def count_sources(inputs: Any, encoding: str, scratch: Path) -> list[Source]:
    """A file with tabs is a table only if its first line names a column `count`."""
    table = ReadOptions(column="ngram", encoding=encoding)
    inputs = inputs if isinstance(inputs, list | tuple) else [inputs]
    if inputs and all(map(is_frame, inputs)):
        return resolve(inputs, table, None, scratch)
    if not inputs or not all(isinstance(each, str | os.PathLike) for each in inputs):
        raise NgramdbError("counts come from files, or from frames with the columns ngram and count")
    sources = []
    for file in (file for address in inputs for file in find_files(os.fspath(address), scratch)):
        kind, compression = identify(file, table)
        options = table
        if kind in ("text", "tsv"):
            header = TextFile(file, table.codec, compression).head(4096).partition(b"\n")[0].lower()
            fields = [field.strip(b'\xef\xbb\xbf"\r ') for field in header.split(b"\t")]
            is_table = b"count" in fields and not fields[-1].isdigit()
            options = ReadOptions(encoding=encoding, input_format="text")
            options = dataclasses.replace(table, input_format="tsv") if is_table else options
        sources.append(file_source(file, options, "line", scratch, {}))
    return sources


def read_counts(chunk: Chunk, is_text: bool) -> CountRows:
    """A row for each of the chunk's. Blank rows have no words."""
    documents = chunk.read()
    ngrams, counts = (
        _split_lines(documents.text) if is_text else (documents.text, _count_column(chunk, documents.table))
    )
    if pa.types.is_nested(ngrams.type):
        _refuse(to_numpy(ngrams.is_null()), "there is no n-gram")
        words, tokens, offsets = rules.as_given(ngrams)
    else:
        words, tokens, offsets = rules.encode(rules.whitespace, ngrams.cast(pa.string()).fill_null(""))
    words = pc.if_else(pc.is_in(words, pa.array(CAPITAL_MARKERS)), pc.ascii_lower(words), words)
    lengths = np.diff(offsets)
    counts = pc.utf8_trim_whitespace(counts.cast(pa.string()).fill_null(""))
    is_blank = (lengths == 0) & to_numpy(pc.equal(counts, ""))
    is_number = pc.match_substring_regex(counts, r"^\d{1,18}(\.0*)?$")
    _refuse(~is_blank & ~to_numpy(is_number), "the count is not a whole number of 0 or more")
    _refuse(~is_blank & (lengths == 0), "there is a count but no n-gram")
    _refuse(lengths > MAX_ORDER, f"the n-gram is longer than the limit of {MAX_ORDER} words")
    row = np.repeat(np.arange(len(lengths)), lengths)
    position = np.arange(len(tokens)) - offsets[row]
    is_bos, is_eos = (to_numpy(pc.equal(words, marker))[tokens] for marker in (BOS, EOS))
    misplaced = is_bos & (position > 0) | is_eos & (position < lengths[row] - 1)
    _refuse(np.bincount(row[misplaced], minlength=len(lengths)) > 0, "<s> may only be first, and </s> only last")
    whole = pc.replace_substring_regex(pc.if_else(is_number, counts, "0"), r"\.0*$", "")
    return CountRows(words, tokens, offsets, to_numpy(whole.cast(pa.int64())))


def _split_lines(lines: pa.Array) -> tuple[pa.Array, pa.Array]:
    lines = pc.utf8_trim_whitespace(lines)
    lines = pc.if_else(pc.equal(lines, ""), "\t", lines)
    fields = pc.split_pattern(lines, "\t")
    _refuse(to_numpy(pc.list_value_length(fields)) != 2, "expected the words, one tab and the count")
    return pc.list_element(fields, 0), pc.list_element(fields, 1)


def _count_column(chunk: Chunk, table: pa.Table) -> pa.Array:
    named = [name for name in table.column_names if name.strip().casefold() == "count"]
    if len(named) != 1:
        raise NgramdbError(f"{chunk.name} needs one column named count. It has: {', '.join(table.column_names)}")
    return table[named[0]].combine_chunks()


def _refuse(is_bad: np.ndarray, cause: str) -> None:
    if is_bad.any():
        raise BadRow(int(is_bad.argmax()), cause)
