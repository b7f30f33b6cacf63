"""A database: a corpus, its counts and its models."""

from ngramdb.api.building import Building
from ngramdb.api.editing import Editing
from ngramdb.api.exploring import Exploring
from ngramdb.api.scoring import Scoring


class Database(Building, Scoring, Editing, Exploring):
    """A folder of Parquet tables. Get one from `ngramdb.build`, `ngramdb.open` or `ngramdb.create`.

    Each command of `ngramdb --help` is a method of the same name. Each call sees the latest finished write.
    """

    def __repr__(self) -> str:
        return f"ngramdb.open({str(self.path)!r})"
