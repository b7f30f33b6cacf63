"""Making models from counts, and comparing them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ngramdb.api.base import Base, Inputs
from ngramdb.counting import count_sets
from ngramdb.errors import NgramdbError
from ngramdb.estimating import pipeline
from ngramdb.estimating.methods import DEFAULT_METHOD, find_method
from ngramdb.storage.transaction import Transaction

if TYPE_CHECKING:
    from ngramdb.api.model import Model


class Estimating(Base):
    def estimate(self, method: str = DEFAULT_METHOD, **options: Any) -> "Model":
        self._check_estimate(method, **options)
        with self._store.write() as tx:
            name = self._estimate(tx, method, **options)
        return self.model(name)

    def _check_estimate(
        self,
        method: str = DEFAULT_METHOD,
        *,
        name: str | None = None,
        order: int | None = None,
        overwrite: bool = False,
        reading: dict[str, Any] | None = None,
        dev: Inputs = None,
        where: str | None = None,
        by: str | None = None,
        param: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> None:
        """Refuse what `_estimate` would, as far as that can be known without the counts."""
        count_sets.check_order(order)
        find_method(method).read({**(param or {}), **params}, order, dev is not None)
        if name == "":
            raise NgramdbError("a model's name cannot be empty")

    def _estimate(
        self,
        tx: Transaction,
        method: str = DEFAULT_METHOD,
        *,
        name: str | None = None,
        order: int | None = None,
        overwrite: bool = False,
        reading: dict[str, Any] | None = None,
        dev: Inputs = None,
        where: str | None = None,
        by: str | None = None,
        param: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> str:
        found = find_method(method)
        counts = count_sets.counts_for(tx, order, where)
        order = order or counts.order
        request = pipeline.Request(counts, found, order, found.read({**(param or {}), **params}, order, False))
        name = name or (found.name if where is None else f"{found.name} where {where}")
        pipeline.add_model(tx, request, name, overwrite)
        return name
