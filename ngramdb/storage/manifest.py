"""What a database holds: the structure of manifest.json. docs/storage.md describes the files it lists."""

from typing import Any

import xxhash
from msgspec import Struct, field

FORMAT = "ngramdb"
FORMAT_VERSION = 1
# The count sets of the whole corpus and of `count --by`. Those of `estimate --where` are named by their condition.
WHOLE, GROUPS = "corpus", "groups"


class File(Struct, frozen=True):
    """A file below the database folder."""

    path: str
    rows: int


class TokenizerSettings(Struct, frozen=True):
    """`file` is the database's own copy of the tokenizer's model, if it has one."""

    name: str = "whitespace"
    lowercase: bool = False
    sentences: str = "line"
    file: File | None = None


class Part(Struct, frozen=True):
    """A few megabytes of the corpus. Its files number documents and sentences from 0.

    sentences: _part, _document, sentence, tokens.  documents: _part, _document, source_file, the input's columns.
    words: word, count.  A part that `continues` starts within the last document of the part before it;
    that document is its number 0, and has no row in its `documents`.
    """

    number: int
    sentences: File
    documents: File
    words: File
    word_count: int
    continues: bool = False


class Member(Struct, frozen=True):
    """One ingested file or frame. `fingerprint` covers its content and how it was read; only a file has a `path`."""

    name: str
    path: str | None
    fingerprint: str
    documents: int = 0


class Input(Struct, frozen=True):
    """One member and its parts, or several small members that share one part. `fingerprint` covers them all."""

    name: str
    fingerprint: str
    parts: list[Part]
    members: list[Member] = []


class Vocabulary(Struct, frozen=True):
    """word_id, word, count, sorted by id, with the three markers first.

    `size` is V, the words that can be predicted: all but <s>. Every id is below `id_limit`.
    """

    file: File
    size: int
    id_limit: int


class Shard(Struct, frozen=True):
    """The n-grams whose contexts begin with `prefix`, read as (h0, h1, ..), with the next id in [low, high).

    A head has no range: it holds the one context that is exactly `prefix`, and the shards below it hold the longer.
    `counts` maps an order to its file: h0 .. h(n-1), w, count, continuation_count, suffix_row.
    """

    prefix: tuple[int, ...]
    low: int | None = None
    high: int | None = None
    counts: dict[int, File] = {}

    @property
    def is_head(self) -> bool:
        return self.low is None


class CountSet(Struct, frozen=True):
    """The counts of the corpus or a part of it. `source` is the corpus's fingerprint; imported counts have none.

    Sets with one `id` hold the same n-grams, as far as their orders go. `groups` gives the columns behind each h0.
    """

    id: str
    source: str | None
    order: int
    settings: dict[str, Any]
    vocabulary: Vocabulary
    shards: list[Shard]
    counts_of_counts: File
    groups: File | None = None

    def files(self, n: int) -> list[File]:
        return [shard.counts[n] for shard in self.shards if n in shard.counts]


class Parameter(Struct, frozen=True):
    n: int | None
    name: str
    value: float


class ModelEntry(Struct, frozen=True):
    """A model in backoff form: score(w|h) is prob(h w) if that is a row, else B(h) score(w|h').

    probabilities[n]: h1 .. h(n-1), w, prob, for n from 1 to `order`; h1 is the newest word of the context.
    backoffs[k]: h1 .. hk, backoff, for k from 1 to `order` - 1. B(h) is `miss` for a context with no row.
    Each file is sorted by its id columns and is not empty, and one context's rows are in one file.
    `id` is the fingerprint of all that determines the model; `source` is that of its corpus, if it has one.
    """

    id: str
    method: str
    order: int
    vocabulary: Vocabulary
    tokenizer: TokenizerSettings
    probabilities: dict[int, list[File]]
    backoffs: dict[int, list[File]]
    miss: float = 1.0
    normalized: bool = True
    parameters: list[Parameter] = []
    fallbacks: list[str] = []
    settings: dict[str, Any] = {}
    source: str | None = None
    counts: str | None = None
    prior: float | None = None

    @property
    def ngram_count(self) -> int:
        return sum(file.rows for files in self.probabilities.values() for file in files)


class Manifest(Struct):
    format: str = FORMAT
    version: int = FORMAT_VERSION
    tokenizer: TokenizerSettings | None = None
    inputs: list[Input] = field(default_factory=list)
    counts: dict[str, CountSet] = field(default_factory=dict)
    models: dict[str, ModelEntry] = field(default_factory=dict)

    @property
    def parts(self) -> list[Part]:
        return [part for each in self.inputs for part in each.parts]

    @property
    def source(self) -> str:
        """A fingerprint of the corpus as it stands."""
        return xxhash.xxh3_128_hexdigest("\n".join(part.sentences.path for part in self.parts).encode())

    def is_stale(self, derived: CountSet | ModelEntry) -> bool:
        """Whether the corpus has changed since these counts or this model were made from it."""
        return derived.source is not None and derived.source != self.source
