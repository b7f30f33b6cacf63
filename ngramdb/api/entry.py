"""The functions that a program starts with."""

from pathlib import Path
from typing import Any

from ngramdb.api.base import Inputs, PathLike
from ngramdb.api.database import Database
from ngramdb.api.model import Model
from ngramdb.errors import NgramdbError
from ngramdb.execution.resources import Resources

RESOURCE_OPTIONS = ("memory", "threads", "temp_dir", "scheduler")


def open(path: PathLike, **resources: Any) -> Database:
    """Open a database.

    `memory` ("1G") bounds the process, `threads` the cores it uses, and `temp_dir` takes its temporary files.
    `scheduler` is the address of a Dask scheduler, or a `distributed.Client`.
    """
    database = Database(path, Resources.of(**resources))
    database._store.read()
    return database


def create(path: PathLike, **resources: Any) -> Database:
    """As `open`, but the folder may be new or empty: the first write makes it a database."""
    database = Database(path, Resources.of(**resources))
    if not database._store.is_vacant():
        database._store.read()
    return database


def build(path: PathLike, inputs: Inputs, **options: Any) -> Database:
    """Ingest, count and estimate in one go. Takes the options of `open` and of `Database.build`."""
    database = create(path, **_take_resources(options))
    database.build(inputs, **options)
    return database


def load(path: PathLike, model: str | None = None, **resources: Any) -> Model:
    """A model to score with: a packed file, or a model of a database."""
    if Path(path).is_file():
        if model is not None:
            raise NgramdbError(f"{path} is a packed file, which holds one model: leave --model out")
        return Model.from_file(Path(path), Resources.of(**resources))
    return open(path, **resources).model(model)


def split(inputs: Inputs, output: PathLike, **options: Any) -> Any:
    """Deal a corpus's documents into train, dev and test files in the folder `output`.

    `dev` and `test` are shares (0.05 each). The same `seed` gives the same split.
    """
    from ngramdb.corpus import split
    from ngramdb.reading import ReadOptions

    resources = Resources.of(**_take_resources(options))
    shares = {name: options.pop(name) for name in ("dev", "test", "seed") if name in options}
    overwrite = options.pop("overwrite", False)
    return split.split(inputs, ReadOptions(**options), Path(output), **shares, overwrite=overwrite, resources=resources)


def _take_resources(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in RESOURCE_OPTIONS if name in options}
