"""CSV and TSV with a header."""

import io
import re
from collections.abc import Callable, Iterator
from csv import reader as split_fields
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ngramdb.errors import NgramdbError, warn
from ngramdb.limits import MAX_LINE_BYTES
from ngramdb.reading.chunks import Chunk
from ngramdb.reading.columns import TEXT, USUAL_NAMES, conform, text_column, unify
from ngramdb.reading.files import FileSource
from ngramdb.reading.streams import READ_BYTES, Fetch, TextFile, line_end

HEAD_BYTES = 1 << 16
# A byte order mark, Excel's line that names the separator, empty rows, and the header.
HEADER = re.compile(rb'(?:\xef\xbb\xbf)?(?:"?sep=(.)"?[\r\n])?(?:[,;\t ]*[\r\n])*+((?:"[^"]*"|[^\r\n])*+)(?:\r\n?|\n)?')
OPEN_AT_LINE_END = re.compile(rb'"(?<![^\t\r\n]")(?:[^"\r\n]++|"")*+[\r\n]')
NOT_A_NAME = re.compile(r"^[-\d.]+$|[.!。！]$|(?:\S+ +){4}")
# A column gets a type only if all of its values keep their meaning in it: 007 is no integer.
TYPES = {
    pa.int64(): r"^(?:0|-?[1-9]\d{0,17})$",
    pa.float64(): r"^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d+)?$",
    pa.bool_(): r"^(?i:true|false)$",
    pa.date32(): r"^\d{4}-\d\d-\d\d$",
}


class BadQuote(Exception):
    """The argument is the position of a field whose quotes do not close at its end."""


@dataclass(frozen=True)
class Dialect:
    """`start` is the position of the first row. A file that `is_spaced` has a space after each separator."""

    text: TextFile
    separator: str
    names: list[str]
    start: int
    is_quoted: bool = True
    is_spaced: bool = False

    def row_end(self, fetch: Fetch, start: int, least: int) -> int:
        """The first line end from `least` on that is not within quotes."""
        edge = re.escape(self.separator).encode() + rb"\r\n"
        field = rb'"(?:[^"]*+"")*+[^"]*+"'
        well_formed = re.compile(
            rb'(?:[^"]*+(?:(?<![^%b])%b(?![^%b])|(?<=[^%b])"))*+[^"]*+' % (edge, field, edge, edge)
        )
        stop = line_end(fetch, start, least)
        while self.is_quoted:
            data = fetch(start, stop)
            good = well_formed.match(data).end() if b'"' in data else len(data)  # type: ignore[union-attr]
            if good == len(data):
                break
            start += good
            if re.match(field, data[good:]) or not fetch(stop, stop + 1) or stop - start > MAX_LINE_BYTES:
                raise BadQuote(start)
            stop = line_end(fetch, start, stop + (stop - start))
        return stop

    def parse(self, start: int, data: bytes) -> pa.Table:
        """The rows that are not empty, as strings."""
        data = self.text.checked(data, start)
        if self.is_spaced:
            data = re.sub(rb'("[^"]*")|(%b) +' % re.escape(self.separator).encode(), rb"\1\2", data)
        invalid = []

        def on_invalid(row: csv.InvalidRow) -> str:
            if row.text.strip(f" {self.separator}"):
                invalid.append(row)
                return "error"
            return "skip"

        try:
            table = csv.read_csv(
                pa.BufferReader(data or b"\n"),
                csv.ReadOptions(use_threads=False, block_size=len(data) + 2, column_names=self.names),
                csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if self.is_quoted else False,
                    newlines_in_values=True,
                    invalid_row_handler=on_invalid,
                ),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(self.names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            if not invalid:
                raise
            row = invalid[0]
            place = re.search(rb"(?<![^\r\n])%b(?![^\r\n])" % re.escape(row.text.encode()), data)
            raise self.text.error(
                start + (place.start() if place else 0),
                f"the row has {row.actual_columns} fields and the header has {row.expected_columns}: "
                f"the first line must name the columns, and a field that holds {self.separator!r} needs quotes",
            ) from None
        if all(column.null_count for column in table.columns):
            is_filled = table.column(0).is_valid()
            for column in table.columns[1:]:
                is_filled = pc.or_(is_filled, column.is_valid())
            return table.filter(is_filled)
        return table


class Delimited(FileSource):
    def chunks(self, chunk_bytes: int, *, loose: bool = False) -> Iterator[Chunk]:
        try:
            dialect = self._dialect()
            column = self._text_column(dialect)
            ends: dict[int, int] = {}

            def row_end(fetch: Fetch, start: int, least: int) -> int:
                """The second pass need not follow the quotes again."""
                if start not in ends:
                    ends[start] = dialect.row_end(fetch, start, least)
                return ends[start]

            schema = pa.schema([(column, pa.string())])
            # Typed chunk by chunk, 3.10 could be a number in one and text in the next.
            if len(dialect.names) > 1:
                schema = unify(_typed(table, column).schema for table in self._tables(dialect, chunk_bytes, row_end))
            for content, start, stop, _ in self.text.blocks(chunk_bytes, row_end, self.scratch, dialect.start):
                yield self.chunk(stop - start, content, column, parse=partial(_read, dialect, start, schema))
        except BadQuote as bad:
            cause = 'a field starts with " and does not end with one: within quotes, write each " as ""'
            raise self.text.error(bad.args[0], cause) from None

    def _dialect(self) -> Dialect:
        text = self.text
        match = HEADER.match(text.head(HEAD_BYTES))
        assert match
        header = text.checked(match[0], 0) and match[2].decode()
        if not header:
            return Dialect(text, ",", [self.options.column or TEXT], match.end())
        unquoted = re.sub(r'"[^"]*"', "", header)
        separators = "\t" if self.options.input_format == "tsv" and ("\t" in unquoted or "," not in header) else "\t,;|"
        if self.options.input_format == "csv" and not set(unquoted) & set(separators):
            separators = ","
        separator = match[1].decode("latin-1") if match[1] else max(separators, key=unquoted.count)
        if separator not in "\t,;|: ":
            raise NgramdbError(f"{self.name}, line 1: cannot separate fields by {separator!r}")
        fields = next(split_fields(io.StringIO(header, newline=""), delimiter=separator, skipinitialspace=True))
        names = [name.strip() or f"column{number}" for number, name in enumerate(fields)]
        is_spaced = separator in ",;|" and 0 < unquoted.count(separator) == unquoted.count(f"{separator} ")
        dialect = Dialect(text, separator, names, match.end(), is_spaced=is_spaced)
        return replace(dialect, is_quoted=separator != "\t" or self._is_quoted(dialect))

    def _is_quoted(self, dialect: Dialect) -> bool:
        """Some programs quote the fields of a TSV file. For others a quote is a character like any other."""
        is_ambiguous = False
        try:
            for content, *_ in self.text.blocks(READ_BYTES, dialect.row_end, self.scratch, dialect.start):
                if self.options.input_format == "tsv":
                    is_ambiguous |= _quotes_span_rows(content.load(), len(dialect.names))
        except BadQuote:
            return False
        if is_ambiguous:
            warn(
                f"{self.name} has quotes that span lines, and each line is a whole row, so they are read as plain "
                "characters: if they enclose fields, give --input-format csv"
            )
        return not is_ambiguous

    def _text_column(self, dialect: Dialect) -> str:
        schema = pa.schema((name, pa.string()) for name in dialect.names)
        try:
            column = text_column(self.name, schema, self.options.column)
        except NgramdbError:
            if self.options.column is not None or len(set(dialect.names)) < len(dialect.names):
                raise
            head = _typed(next(self._tables(dialect, HEAD_BYTES, dialect.row_end)), None)
            column = text_column(self.name, pa.schema(f for f in head.schema if f.type != pa.null()), None)
        # To take a row or a title for the header would lose the one and misread the other.
        is_named = self.options.column is not None or column.casefold() in {TEXT, *USUAL_NAMES}
        if not is_named and (len(dialect.names) == 1 or any(map(NOT_A_NAME.search, dialect.names))):
            raise NgramdbError(
                f"{self.name} seems to have no header: its first line holds {column[:60]!r}. "
                "Add a line that names the columns, give --column, or give --input-format text"
            )
        return column

    def _tables(self, dialect: Dialect, size: int, row_end: Callable[[Fetch, int, int], int]) -> Iterator[pa.Table]:
        for content, start, _, _ in self.text.blocks(size, row_end, self.scratch, dialect.start):
            yield dialect.parse(start, content.load())


def _quotes_span_rows(data: bytes, columns: int) -> bool:
    """Whether quotes would join lines that are each a whole row, as a speech of several sentences does."""
    if columns == 1 or not OPEN_AT_LINE_END.search(data):
        return False
    return all(line.count(b"\t") == columns - 1 for line in data.splitlines() if line.strip())


def _read(dialect: Dialect, start: int, schema: pa.Schema, data: bytes) -> pa.Table:
    return conform(dialect.parse(start, data), schema)


def _typed(table: pa.Table, but: str | None) -> pa.Table:
    columns = [table[name] if name == but else _narrowed(table[name]) for name in table.column_names]
    return pa.Table.from_arrays(columns, table.column_names)


def _narrowed(values: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if values.null_count == len(values):
        return pa.nulls(len(values))
    first = values.drop_null()[0].as_py()
    for kind, pattern in TYPES.items():
        if re.match(pattern, first) and pc.all(pc.match_substring_regex(values, pattern)).as_py():
            try:
                return values.cast(kind)
            except pa.ArrowInvalid:
                break
    return values
