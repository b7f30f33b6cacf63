"""Writing one part of the corpus: its sentences, its documents and its words."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec import Struct

from ngramdb.arrays import to_arrow, to_numpy, to_table
from ngramdb.errors import NgramdbError
from ngramdb.reading import Chunk
from ngramdb.reading.columns import conform, unify
from ngramdb.storage import parquet
from ngramdb.storage.files import replacing
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File, Part
from ngramdb.tokenizing import Sentences, Tokenizer, strings

RESERVED = ("doc_id", "source_file", "_part", "_document")


class Written(Struct):
    """`documents` has the count for each chunk. `renamed` maps input columns to the names they are kept under."""

    part: Part
    documents: list[int]
    stray_markers: int
    renamed: dict[str, str]
    is_unsegmented: bool


def write_part(job: Job, number: int, chunks: Sequence[Chunk], is_text: bool, tokenizer: Tokenizer) -> Written:
    """Tokenize one chunk, or several small inputs, as a part. A text file's blank lines are not documents."""
    read = [chunk.read() for chunk in chunks]
    sentences = _tokenize([each.text for each in read], chunks[0].name, tokenizer)
    origins = np.repeat(np.arange(len(chunks)), [len(each) for each in read])
    is_document = np.full(len(origins), not is_text)
    is_document[sentences.documents] = True
    is_document[:1] |= chunks[0].continues
    is_document[-1:] |= chunks[-1].unfinished
    numbers = np.cumsum(is_document, dtype=np.int32) - 1
    is_document[:1] &= not chunks[0].continues

    documents = {
        "_document": numbers[is_document],
        "source_file": pa.DictionaryArray.from_arrays(
            to_arrow(origins[is_document].astype(np.int32)), strings.from_list([chunk.name for chunk in chunks])
        ),
    }
    renamed: dict[str, str] = {}
    if any(each.table.num_columns > 1 for each in read):
        columns = _stack([each.columns for each in read])
        columns = columns if is_document.all() else columns.filter(to_arrow(is_document))
        renamed = _rename(columns.column_names)
        documents |= {renamed.get(name, name): columns[name] for name in columns.column_names}
    try:
        part = _write(job, number, sentences, numbers[sentences.documents], to_table(documents), chunks[0].continues)
    except pa.ArrowNotImplementedError as error:
        raise NgramdbError(f"a column of {chunks[0].name} cannot be kept: drop it or cast it ({error})") from None
    counts = np.bincount(origins[is_document], minlength=len(chunks)).tolist()
    is_split_on_spaces = tokenizer.settings.name == "whitespace" and not pa.types.is_nested(read[0].text.type)
    is_unsegmented = is_split_on_spaces and looks_unsegmented(sentences)
    return Written(part, counts, sentences.stray_markers, renamed, is_unsegmented)


def rewrite_part(job: Job, part: Part, keep: np.ndarray) -> Part:
    """The part with only those documents for which `keep` is true."""
    table = parquet.read(job.root / part.sentences.path)
    owners = to_numpy(table["_document"])
    tokens, offsets = strings.flatten(table["tokens"].filter(to_arrow(keep[owners])).combine_chunks())
    tokens = tokens.dictionary_encode()
    numbers = np.cumsum(keep, dtype=np.int32) - 1
    sentences = Sentences(tokens.dictionary, to_numpy(tokens.indices), offsets, numbers[owners[keep[owners]]])
    documents = parquet.read(job.root / part.documents.path).filter(to_arrow(keep)).drop_columns(["_part", "_document"])
    documents = documents.add_column(0, "_document", to_arrow(numbers[keep]))
    return _write(job, part.number, sentences, sentences.documents, documents, False)


def looks_unsegmented(sentences: Sentences) -> bool:
    """Whether much of the text is in "words" that are long runs of Chinese or Japanese."""
    sample = sentences.words.take(to_arrow(sentences.tokens[:: len(sentences.tokens) // 500 + 1]))
    lengths = np.diff(strings.unpack(sample)[1])
    if lengths[lengths >= 18].sum() * 4 <= lengths.sum():
        return False
    runs = to_numpy(pc.match_substring_regex(sample, r"[\p{Han}\p{Hiragana}\p{Katakana}，。、]{6}"))
    return bool(lengths[runs].sum() * 4 > lengths.sum())


def _tokenize(texts: list[pa.Array], name: str, tokenizer: Tokenizer) -> Sentences:
    if len({text.type for text in texts}) > 1:
        are_lists = {pa.types.is_nested(text.type) for text in texts if text.null_count < len(text)}
        if len(are_lists) > 1:
            raise NgramdbError(f"{name} and the inputs after it mix text with lists of tokens: ingest them apart")
        kind = pa.large_list(pa.string()) if True in are_lists else pa.string()
        texts = [text.cast(kind) if text.null_count < len(text) else pa.nulls(len(text), kind) for text in texts]
    try:
        return tokenizer.tokenize(pa.chunked_array(texts))
    except NgramdbError as error:
        raise NgramdbError(f"{name}{' or an input after it' if len(texts) > 1 else ''}: {error}") from None


def _stack(tables: list[pa.Table]) -> pa.Table:
    """The rows of all tables. One file's `Year` is another's `year`, as it is in SQL."""
    spellings: dict[str, str] = {}
    for number, table in enumerate(tables):
        names = [spellings.setdefault(name.lower(), name) for name in table.column_names]
        if names != table.column_names and len(set(names)) == len(names):
            tables[number] = table.rename_columns(names)
    schema = unify(table.schema for table in tables)
    return pa.concat_tables(conform(table, schema) for table in tables)


def _rename(columns: list[str]) -> dict[str, str]:
    """New names for the columns that SQL, which ignores case, could not tell from another."""
    taken, renamed = set(RESERVED), {}
    names = {column.lower() for column in columns}
    for column in columns:
        name = column
        while not name or name.lower() in taken or (name != column and name.lower() in names):
            name = renamed[column] = f"input_{name}"
        taken.add(name.lower())
    return renamed


def write_documents(job: Job, number: int, documents: pa.Table) -> File:
    return _write_file(
        job,
        f"documents-{number:06}",
        _numbered(documents, number),
        use_dictionary=[name for name in ("_part", *documents.column_names) if name != "_document"],
        column_encoding={"_document": "DELTA_BINARY_PACKED"},
    )


def _write(
    job: Job, number: int, sentences: Sentences, owners: np.ndarray, documents: pa.Table, continues: bool
) -> Part:
    rows = {"_document": owners, "sentence": np.arange(len(owners), dtype=np.int32), "tokens": sentences.to_lists()}
    sentences_file = _write_file(
        job,
        f"sentences-{number:06}",
        _numbered(to_table(rows), number),
        use_dictionary=["_part", "tokens.list.element"],
        column_encoding=dict.fromkeys(("_document", "sentence"), "DELTA_BINARY_PACKED"),
        dictionary_pagesize_limit=1 << 30,
        write_batch_size=1 << 16,
        write_statistics=["_part"],
        compression="none",
    )
    words = to_table({"word": sentences.words, "count": np.bincount(sentences.tokens, minlength=len(sentences.words))})
    words_file = _write_file(
        job, f"words-{number:06}", words, use_dictionary=["count"], write_statistics=False, compression="none"
    )
    documents_file = write_documents(job, number, documents)
    return Part(number, sentences_file, documents_file, words_file, len(sentences.tokens), continues)


def _write_file(job: Job, stem: str, table: pa.Table, **options: object) -> File:
    name = f"{stem}.parquet"
    with replacing(job.path(name)) as draft, pa.OSFile(str(draft), "wb") as sink:
        pq.write_table(table, sink, row_group_size=1 << 26, store_schema=False, **options)
    return job.file(name, table.num_rows)


def _numbered(table: pa.Table, number: int) -> pa.Table:
    return table.add_column(0, "_part", to_arrow(np.full(table.num_rows, number, np.int32)))
