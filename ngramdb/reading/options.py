"""How inputs are to be read."""

import codecs
from dataclasses import dataclass

from ngramdb.errors import NgramdbError

FORMATS = ("text", "jsonl", "csv", "tsv", "parquet", "arrow")
# What a text file's documents are under each --sentences rule, unless --documents says.
DOCUMENTS = {"line": "line", "auto": "paragraph", "document": "file"}


class Paths(list[str]):
    """Strings that name files, where a plain list of strings would be the texts themselves."""


@dataclass(frozen=True)
class ReadOptions:
    """`column` holds a table's text. `documents` is what one document of a text file is."""

    column: str | None = None
    encoding: str = "utf-8"
    input_format: str | None = None
    documents: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.column, str | None):
            raise NgramdbError(f"column takes the name of one column, not {self.column!r}")
        if self.input_format not in (None, *FORMATS):
            raise NgramdbError(f"--input-format must be one of {', '.join(FORMATS)}, not {self.input_format!r}")
        if self.documents not in (None, *DOCUMENTS.values()):
            raise NgramdbError(f"--documents must be line, paragraph or file, not {self.documents!r}")
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise NgramdbError(
                f"there is no encoding {self.encoding!r}: --encoding takes a name such as gb18030, cp1252 or utf-16"
            ) from None

    @property
    def codec(self) -> str:
        """The encoding's one name."""
        return codecs.lookup(self.encoding).name.removesuffix("-sig")
