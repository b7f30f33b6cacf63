"""What every family of `Database` methods shares: the folder, its resources and its models."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ngramdb import catalog
from ngramdb.errors import NgramdbError
from ngramdb.execution.resources import Resources
from ngramdb.execution.tasks import Runner, start
from ngramdb.reading import ReadOptions
from ngramdb.storage.manifest import Manifest, ModelEntry
from ngramdb.storage.store import Store

if TYPE_CHECKING:
    from ngramdb.api.model import Model

PathLike = str | os.PathLike[str]
# A path, glob or folder; a polars, pandas or Arrow frame; a DuckDB relation; or an iterable of texts or token lists.
Inputs = Any


def take_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the keywords that say how to read inputs, and return them."""
    return {field.name: options.pop(field.name) for field in dataclasses.fields(ReadOptions) if field.name in options}


class Base:
    def __init__(self, path: PathLike, resources: Resources) -> None:
        self._store = Store(Path(path), resources, catalog.derive)
        self.path = self._store.root
        self.resources = resources

    def __reduce__(self) -> tuple[Any, ...]:
        # A Dask client cannot be pickled, and a worker has no use for one.
        return type(self), (self.path, self.resources.local())

    def model(self, name: str | None = None) -> "Model":
        """The model of that name, or the only one."""
        from ngramdb.api.model import Model

        return Model(self, *self._find_model(name))

    def _find_model(self, name: str | None, manifest: Manifest | None = None) -> tuple[str, ModelEntry]:
        if not isinstance(name, str | None):
            raise NgramdbError(f"give a model's name as a string, such as `model.name`, not {name!r}")
        models = (manifest or self._store.read()).models
        if not models:
            raise NgramdbError(f"{self.path} has no model: make one with `ngramdb estimate`")
        if name is None and len(models) == 1:
            (name,) = models
        if name not in models:
            problem = "has several models" if name is None else f"has no model named {name!r}"
            raise NgramdbError(f"{self.path} {problem}: choose one with --model, from {', '.join(models)}")
        return name, models[name]

    def _runner(self) -> Runner:
        return start(self.resources, self.path)
