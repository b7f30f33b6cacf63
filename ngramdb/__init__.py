"""N-gram counts and language models as Parquet tables that you can query in SQL.

db = ngramdb.build("news", "articles/*.parquet", order=5)
db.sql("from ngrams where n = 2 order by count desc limit 10").pl()
db.model().perplexity("test.txt")
"""

import importlib
from typing import TYPE_CHECKING, Any

from ngramdb.errors import NgramdbError, NgramdbWarning

if TYPE_CHECKING:
    from ngramdb.api.database import Database
    from ngramdb.api.entry import build, create, load, open, split
    from ngramdb.api.model import Model

__version__ = "0.1.0"
__all__ = ["Database", "Model", "NgramdbError", "NgramdbWarning", "build", "create", "load", "open", "split"]


def __getattr__(name: str) -> Any:
    # DuckDB and Arrow load on first use, which keeps `ngramdb --help` quick.
    if name not in __all__:
        raise AttributeError(f"module 'ngramdb' has no attribute {name!r}")
    module = name.lower() if name[0].isupper() else "entry"
    return getattr(importlib.import_module(f"ngramdb.api.{module}"), name)


def __dir__() -> list[str]:
    return __all__
