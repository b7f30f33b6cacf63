"""Finding a table's text column, and making one schema of several."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from ngramdb.errors import NgramdbError

TEXT = "text"
USUAL_NAMES = {"content", "contents", "body", "sentence", "document", "tokens", "words", "input_ids", "文本", "正文"}


def text_column(name: str, schema: pa.Schema, wanted: str | None) -> str:
    """The column that was asked for, or else the one obvious choice."""
    listing = ", ".join(f"{field.name!r} ({field.type})" for field in list(schema)[:50]) or "none"
    if repeated := [column for column, count in Counter(schema.names).items() if count > 1]:
        raise NgramdbError(f"{name} has more than one column named {repeated[0]!r}: rename one")
    usable = [field.name for field in schema if _is_text(field.type)]
    if wanted is not None:
        found = [wanted] if wanted in schema.names else _named(schema.names, {wanted.strip().casefold()})
        if len(found) != 1:
            raise NgramdbError(f"{name} has no column {wanted!r}. Its columns are: {listing}")
        if found[0] not in usable:
            raise NgramdbError(f"{name}: column {wanted!r} holds neither text nor lists of tokens. It has: {listing}")
        return found[0]
    # A column named text that holds something else is a fault, and no reason to pick another.
    found = _named(schema.names, {TEXT}) or _named(usable, USUAL_NAMES)
    # The text may be within a column that cannot be read, and the only string an id.
    if not found and not any(field.name not in usable and _may_hide_text(field.type) for field in schema):
        found = usable
    if len(found) != 1 or found[0] not in usable:
        raise NgramdbError(f"cannot tell which column of {name} holds the text: give --column. It has: {listing}")
    return found[0]


def unify(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column of the schemas, in a type that holds all of its values: text, if no other does."""
    types: dict[str, pa.DataType] = {}
    for schema in schemas:
        for field in schema:
            held = types.setdefault(field.name, field.type)
            if held != field.type:
                pair = [pa.schema([(field.name, kind)]) for kind in (held, field.type)]
                try:
                    types[field.name] = pa.unify_schemas(pair, promote_options="permissive").types[0]
                except pa.ArrowException:
                    types[field.name] = pa.string()
    return pa.schema(types)


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table in a schema that `unify` made of its own and others."""
    if table.schema == schema:
        return table
    columns = [
        _cast(table[field.name], field.type) if field.name in table.column_names else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def as_text(values: Iterable[object]) -> pa.Array:
    """Strings as they are, and other values as JSON."""
    from msgspec.json import encode

    return pa.array([v if v is None or isinstance(v, str) else encode(v).decode() for v in values], pa.string())


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if kind == pa.string() and pa.types.is_nested(column.type):
        return as_text(column.to_pylist())
    if column.null_count == len(column):
        return pa.nulls(len(column), kind)
    return column.cast(kind, safe=not pa.types.is_floating(kind))


def _named(columns: list[str], names: set[str]) -> list[str]:
    return [column for column in columns if column.strip().casefold() in names]


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _is_text(kind: pa.DataType) -> bool:
    if is_list(kind):
        return pa.types.is_integer(kind.value_type) or _is_string(kind.value_type)
    return _is_string(kind)


def _may_hide_text(kind: pa.DataType) -> bool:
    if pa.types.is_nested(kind):
        inner = (kind.field(i).type for i in range(kind.num_fields))
        return any(_is_string(each) or _may_hide_text(each) for each in inner)
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _is_string(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null())
