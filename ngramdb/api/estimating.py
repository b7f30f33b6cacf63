"""Making models from counts, and comparing them."""

from typing import TYPE_CHECKING, Any

from ngramdb.api.base import Base
from ngramdb.counting import count_sets
from ngramdb.estimating import pipeline
from ngramdb.storage.transaction import Transaction

if TYPE_CHECKING:
    from ngramdb.api.model import Model


class Estimating(Base):
    def estimate(self, method: str = "modified-kneser-ney", **options: Any) -> "Model":
        with self._store.write() as tx:
            name = self._estimate(tx, method, **options)
        return self.model(name)

    def _estimate(
        self,
        tx: Transaction,
        method: str = "modified-kneser-ney",
        *,
        name: str | None = None,
        order: int | None = None,
        overwrite: bool = False,
        reading: dict[str, Any] | None = None,
    ) -> str:
        count_sets.check_order(order)
        counts = count_sets.counts_for(tx, order)
        pipeline.estimate(tx, counts, method, name or method, order or counts.order, overwrite)
        return name or method
