"""Making models from counts, and comparing them."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from ngramdb.api.base import Base, Inputs, take_reading
from ngramdb.counting import count_sets
from ngramdb.errors import NgramdbError, warn
from ngramdb.estimating.fitting.held_out import HeldOut
from ngramdb.estimating.groups import count_groups
from ngramdb.estimating.methods import DEFAULT_METHOD, METHODS, find_method
from ngramdb.estimating.pipeline import Request, add_model
from ngramdb.reading import ReadOptions
from ngramdb.storage.transaction import Transaction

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
        self._check_estimate(method, **options)
        with self._store.write() as tx:
            names = self._estimate(tx, method, reading=reading, **options)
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
        asked = _listed(orders)
        for order in asked:
            count_sets.check_order(order)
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
        if by is not None and not (isinstance(by, str) and by):
            raise NgramdbError(f"--by takes the name of one column, not {by!r}")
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
    ) -> str | dict[Any, str]:
        """The model's name, or that of each group's."""
        found = find_method(method)
        model_order = order or count_sets.counts_for(tx).order
        whole = count_sets.counts_for(tx, model_order)
        given = found.read({**(param or {}), **params}, model_order, dev is not None)
        if dev is not None and not found.fitter:
            warn(f"{found.name} has nothing to tune, so --dev is not used")
        text = HeldOut.open(tx, dev, reading or {}) if dev is not None and found.fitter else None
        request = Request(whole, found, model_order, given, text)
        if by is None:
            name = name or (found.name if where is None else f"{found.name} where {where}")
            add_model(tx, dataclasses.replace(request, counts=count_sets.counts_for(tx, order, where)), name, overwrite)
            return name
        names = {}
        for group, counts in count_groups(tx, by, where):
            names[group.value] = f"{name}/{group.label}" if name else group.label
            add_model(tx, dataclasses.replace(request, counts=counts, group=group), names[group.value], overwrite)
        return names


def _listed(values: Any) -> list[Any]:
    """One value or several, without repeats."""
    return [] if values is None else [values] if isinstance(values, str | int) else list(dict.fromkeys(values))
