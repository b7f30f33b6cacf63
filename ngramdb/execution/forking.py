"""A forked process inherits DuckDB's and polars' thread pools without their threads, so using them would hang."""

import os
from typing import Any

from ngramdb.errors import NgramdbError

_abandoned: list[object] = []
_polars_user: int | None = None


def abandon(inherited: list[Any]) -> None:
    """Take the parent's connections out of the list, but keep them: closing one would also wait for its threads."""
    _abandoned.extend(inherited)
    inherited.clear()


def claim_polars() -> None:
    """Call before making a frame. Unlike DuckDB, polars cannot start a second pool."""
    global _polars_user
    _polars_user = _polars_user or os.getpid()
    if _polars_user != os.getpid():
        raise NgramdbError(
            "polars cannot run in a process forked from one that has used it: "
            "start the workers with multiprocessing.get_context('spawn')"
        )
