"""Making models from counts, and comparing them."""

import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from numbers import Integral
from typing import TYPE_CHECKING, Any

from ngramdb.api.base import Base, Inputs, take_reading
from ngramdb.counting import count_sets
from ngramdb.estimating.asking import Asked
from ngramdb.estimating.fitting.held_out import HeldOut
from ngramdb.estimating.methods import DEFAULT_METHOD, METHODS, find_method
from ngramdb.estimating.pipeline import Request
from ngramdb.reading import ReadOptions

if TYPE_CHECKING:
    import polars as pl


class Estimating(Base):
    def estimate(self, method: str = DEFAULT_METHOD, **options: Any) -> Any:
        """Make a model from the counts and return it. With `by`, return a dict from each group's value to its model.

        `name` defaults to the method's, and `order` to that of the counts. `dev` is held-out text to tune on, read
        with `column`, `encoding` and the like. `where` is a SQL condition on `documents`, and `by` one of its columns.
        `overwrite` replaces a different model of that name. Other keywords are the method's parameters, such as `k`.
        """
        reading = take_reading(options)
        asked = Asked.of(method, **options)
        with self._store.write() as tx:
            asked.check_names(tx)
            asked.check_documents(tx)
            names = asked.estimate(tx, asked.open_dev(tx, reading))
        return self.model(names) if isinstance(names, str) else {key: self.model(name) for key, name in names.items()}

    def compare(
        self,
        inputs: Inputs,
        *,
        methods: str | Sequence[str] | None = None,
        orders: int | Sequence[int] | None = None,
        dev: Inputs = None,
        models: str | Sequence[str] | None = None,
        **reading: Any,
    ) -> "pl.DataFrame":
        """Rank methods by their perplexity on a text, excluding OOVs. The models that this makes are not kept.

        By default it tries every method, at the order of the counts, tuned on `dev` if that is given and the method
        can be. `models` names models of the database to rank, alone or beside `methods`.
        """
        from ngramdb.estimating import comparing

        options, manifest = ReadOptions(**reading), self._store.read()
        held = dict(self._find_model(name, manifest) for name in _listed(models))
        wanted = _listed(methods) or (METHODS if orders or dev is not None or not held else ())
        chosen = {method.name: method for method in map(find_method, wanted)}
        asked = [count_sets.checked_order(order) for order in _listed(orders)]
        with comparing.each_warning_once(), ExitStack() as stack:
            comparison = stack.enter_context(comparing.Comparison(self.path, self.resources, inputs, options))
            for name, entry in held.items():
                comparison.add_model(name, entry)
            if chosen:
                tx = stack.enter_context(self._store.write())
                counts = count_sets.counts_for(tx, max(asked, default=None))
                text = None if dev is None else HeldOut.open(tx, dev, reading)
                for order, method in itertools.product(asked or [counts.order], chosen.values()):
                    request = Request(
                        counts, method, order, method.read({}, order, False), text if method.fitter else None
                    )
                    comparison.add_method(
                        tx, f"{method.name} order {order}" if len(asked) > 1 else method.name, request
                    )
            return comparison.ranked()


def _listed(values: Any) -> list[Any]:
    """One value or several, without repeats."""
    return [] if values is None else [values] if isinstance(values, str | Integral) else list(dict.fromkeys(values))
