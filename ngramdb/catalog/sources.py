"""All that the views and macros know of a manifest: named pieces of text, which `internal.source` looks up.

Most are queries over the files, which `internal.stored` runs; the rest are settings. A source belongs to a model or,
with no owner, to the corpus. The views and macros themselves are the same in every database.
"""

import itertools
import re
from collections import defaultdict

import msgspec

from ngramdb.catalog.scans import Scanner, context_key, nothing, reading_order, spelled, union, wide_key
from ngramdb.execution import queries
from ngramdb.execution.queries import identifier, literal
from ngramdb.storage.manifest import GROUPS, WHOLE, CountSet, Manifest, ModelEntry, TokenizerSettings
from ngramdb.storage.parquet import context_columns

Sources = dict[str, str]
# Their rows for shorter contexts are fillers, not estimates.
FULL_CONTEXT_METHODS = ("add-one", "add-k", "good-turing")
NGRAM_COLUMNS = re.compile(r"n|w\d+|ngram|count|continuation_count|relative_frequency|has_marker", re.IGNORECASE)
NO_WORDS = nothing(integer="word_id", bigint="count", varchar="word")
NO_COUNTS = nothing(integer="h0 w", bigint="count continuation_count")
NO_ROWS = nothing(integer="h1 w", double="prob backoff")


def width(manifest: Manifest) -> int:
    """N, the number of word columns that the views have: the highest order in the database."""
    orders = [each.order for each in manifest.counts.values()] + [each.order for each in manifest.models.values()]
    return max(orders, default=3)


def encode(manifest: Manifest, scanner: Scanner, columns: int | None = None) -> str:
    """Every source as one JSON object, keyed by its name and the hexadecimal name of its owner."""
    counted = [manifest.counts[name] for name in (WHOLE, GROUPS) if name in manifest.counts]
    columns = columns or width(manifest)
    vocabularies = [each.vocabulary for each in counted] + [each.vocabulary for each in manifest.models.values()]
    whole, groups = manifest.counts.get(WHOLE), manifest.counts.get(GROUPS)
    count_sets = {each.id: each for each in manifest.counts.values()}
    owners = {
        "": {
            "documents": documents(manifest, scanner),
            "sentences": _sentences(manifest, scanner),
            "vocabulary": f"from {scanner.scan([vocabularies[0].file]) if vocabularies else NO_WORDS}",
            "order": str(whole.order if whole else 0),
            "counts_of_counts": _counts_of_counts(whole, scanner),
            "count_rows": _count_rows(whole, scanner),
            "groups": _groups(groups, scanner),
            "simple_good_turing": queries.text("estimating/simple_good_turing"),
            "models": _describe_models(manifest),
            **_tokenizer(manifest.tokenizer or TokenizerSettings()),
            **_counts("", whole, scanner, columns),
            **_counts("group_", groups, scanner, columns),
        }
    }
    probabilities: dict[str, list[str]] = defaultdict(list)
    backoffs: dict[str, list[str]] = defaultdict(list)
    for name, model in manifest.models.items():
        rows, weights = scanner.orders(model.probabilities), scanner.orders(model.backoffs)
        vocabulary = scanner.scan([model.vocabulary.file])
        owners[name] = _model(model, vocabulary, rows, weights)
        if model.counts in count_sets:
            counts = _count_scans(count_sets[model.counts], scanner)
            owners[name] |= _beside_counts(rows, counts, vocabulary, model.order)
        start = f"select {literal(name)} as model"
        probabilities[vocabulary] += [
            f"{start}, {n} as n, {reading_order(n - 1, columns, 'w')}prob from {scan}" for n, scan in rows.items()
        ]
        backoffs[vocabulary] += [
            f"{start}, {n} as n, {reading_order(n, columns)}backoff from {scan}" for n, scan in weights.items()
        ]
    owners[""]["all_probabilities"] = _all_models(probabilities, "prob", columns, columns)
    owners[""]["all_backoffs"] = _all_models(backoffs, "backoff", columns - 1, columns)
    keyed = {f"{name}_{_hex(owner)}": text for owner, sources in owners.items() for name, text in sources.items()}
    return msgspec.json.encode(keyed).decode()


def documents(manifest: Manifest, scanner: Scanner) -> str:
    files = [part.documents for part in manifest.parts if part.documents.rows]
    empty = nothing(integer="_part _document", varchar="source_file")
    scan = scanner.scan(files, union_by_name=True) if files else empty
    return f"select *, {_first_documents(manifest)} as _first_document from {scan}"


def _sentences(manifest: Manifest, scanner: Scanner) -> str:
    files = [part.sentences for part in manifest.parts if part.sentences.rows]
    empty = f"(select *, []::varchar[] as tokens from {nothing(integer='_part _document sentence')})"
    firsts = list(itertools.accumulate((part.sentences.rows for part in manifest.parts), initial=0))
    return (
        f"select *, {_first_documents(manifest)} as _first_document, {_by_part(manifest, firsts)} as _first_sentence "
        f"from {scanner.scan(files) if files else empty}"
    )


def _first_documents(manifest: Manifest) -> str:
    before = itertools.accumulate((part.documents.rows for part in manifest.parts), initial=0)
    return _by_part(manifest, [count - part.continues for part, count in zip(manifest.parts, before, strict=False)])


def _by_part(manifest: Manifest, values: list[int]) -> str:
    """The value of each row's part. Looking it up in a list, unlike a join, keeps the rows in order."""
    known = {part.number: value for part, value in zip(manifest.parts, values, strict=False)}
    return f"('{[known.get(number, 0) for number in range(max(known, default=0) + 1)]}'::bigint[])[_part + 1]"


def _count_scans(counts: CountSet | None, scanner: Scanner) -> dict[int, str]:
    scans = (counts and scanner.orders({n: counts.files(n) for n in range(1, counts.order + 1)})) or {1: NO_COUNTS}
    # A word of the vocabulary has a row even if it never occurs.
    return {n: f"{scan} where count > 0" if n == 1 else scan for n, scan in scans.items()}


def _counts(prefix: str, counts: CountSet | None, scanner: Scanner, width: int) -> Sources:
    """The count rows with their words; with their ids alone; and each read as a context of the next order."""
    scans, order = _count_scans(counts, scanner), counts.order if counts else 1

    def key(context: list[str]) -> str:
        return f"{'h0' if prefix else '0'} as h0, {wide_key(context, order)}"

    rows, ids, contexts = [], [], []
    for n, scan in scans.items():
        context = context_columns(n - 1)
        continuation = "continuation_count" if n < order else "null::bigint as continuation_count"
        rows.append(f"select {key(context)}{reading_order(n - 1, width, 'w')}w, count, {continuation} from {scan}")
        ids.append(f"select {key(context)}w, count from {scan}")
        if n < order:
            contexts.append(f"select {key(['w', *context])}count from {scan}")
    vocabulary = scanner.scan([counts.vocabulary.file]) if counts else NO_WORDS
    return {
        f"{prefix}counted_from_text": str(bool(counts and counts.source)),
        f"{prefix}spelled_counts": spelled(union(rows), vocabulary, order, width),
        f"{prefix}counts": union(ids),
        f"{prefix}counts_as_contexts": union(contexts) or f"select {key([])}count from {NO_COUNTS}",
    }


def _count_rows(counts: CountSet | None, scanner: Scanner) -> str:
    scans = _count_scans(counts, scanner)
    return union([f"select {context_key(n - 1)}, w, count from {scan}" for n, scan in scans.items()])


def _counts_of_counts(counts: CountSet | None, scanner: Scanner) -> str:
    empty = nothing(integer="n", bigint="count ngrams")
    return f"from {scanner.scan([counts.counts_of_counts]) if counts else empty}"


def _groups(counts: CountSet | None, scanner: Scanner) -> str:
    if not (counts and counts.groups):
        return f"from {nothing(integer='_group')}"
    names = {name: f"group_{name}" if NGRAM_COLUMNS.fullmatch(name) else name for name in counts.settings["by"]}
    columns = ", ".join(f"{identifier(name)} as {identifier(shown)}" for name, shown in names.items())
    return f"select _group, {columns} from {scanner.scan([counts.groups])}"


def _tokenizer(settings: TokenizerSettings) -> Sources:
    return {"tokenizer": settings.name, "lowercase": str(settings.lowercase)}


def _model(model: ModelEntry, vocabulary: str, rows: dict[int, str], weights: dict[int, str]) -> Sources:
    return {
        "vocabulary": f"from {vocabulary}",
        "probabilities": union([f"select {context_key(n - 1)}, w, prob from {scan}" for n, scan in rows.items()]),
        "backoffs": union(
            [f"select {context_key(k)}, backoff from {scan}" for k, scan in (weights or {1: NO_ROWS}).items()]
        ),
        "order": str(model.order),
        "miss": repr(model.miss),
        "needs_full_context": str(model.method in FULL_CONTEXT_METHODS),
        **_tokenizer(model.tokenizer),
    }


def _beside_counts(rows: dict[int, str], counts: dict[int, str], vocabulary: str, order: int) -> Sources:
    """A model's rows, without and with their words, and the counts that it was made from, under the same keys."""
    keys = {n: wide_key(context_columns(n - 1), order) for n in rows}
    selects = [f"select {reading_order(n - 1, order, 'w')}{keys[n]}w, prob from {scan}" for n, scan in rows.items()]
    return {
        "rows": union(selects),
        "spelled_rows": spelled(union(selects), vocabulary, order, order),
        "counts": union([f"select {keys[n]}w, count from {scan}" for n, scan in counts.items() if n in rows]),
    }


def _all_models(selects: dict[str, list[str]], value: str, longest: int, width: int) -> str:
    """The rows of all models. Those that share a vocabulary share its joins."""
    empty = f"select '' as model, 0 as n, {reading_order(0, width)}{value} from {NO_ROWS}"
    filled = {vocabulary: each for vocabulary, each in selects.items() if each} or {NO_WORDS: [empty]}
    return union([spelled(union(each), vocabulary, longest, width) for vocabulary, each in filled.items()])


def _describe_models(manifest: Manifest) -> str:
    described = [
        {
            "model": name,
            "method": model.method,
            "max_order": model.order,
            "ngram_count": model.ngram_count,
            "vocabulary_size": model.vocabulary.size,
            "tokenizer": model.tokenizer.name,
            "normalized": model.normalized,
            "stale": manifest.is_stale(model),
            "prior": model.prior,
            "fallbacks": model.fallbacks,
            "settings": model.settings,
            "parameters": model.parameters,
        }
        for name, model in manifest.models.items()
    ]
    return msgspec.json.encode(described).decode()


def _hex(text: str) -> str:
    return text.encode().hex().upper()
