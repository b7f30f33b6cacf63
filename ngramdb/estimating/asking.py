"""What a user asks `estimate` or `build` for. Each mistake is refused as soon as it can be known."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ngramdb.counting import selection
from ngramdb.counting.count_sets import checked_order, counts_for
from ngramdb.errors import NgramdbError, warn
from ngramdb.estimating.fitting.held_out import HeldOut
from ngramdb.estimating.groups import count_groups
from ngramdb.estimating.methods import DEFAULT_METHOD, Method, find_method
from ngramdb.estimating.pipeline import Request, add_model
from ngramdb.storage.transaction import Transaction


@dataclass(frozen=True)
class Asked:
    """One model, or with `by` one for each group. The fields are the options of `Database.estimate`."""

    method: Method
    params: dict[str, Any]
    name: str | None
    order: int | None
    dev: Any
    where: str | None
    by: str | None
    overwrite: bool

    @classmethod
    def of(
        cls,
        method: str = DEFAULT_METHOD,
        *,
        name: str | None = None,
        order: int | None = None,
        dev: Any = None,
        where: str | None = None,
        by: str | None = None,
        overwrite: bool = False,
        param: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> Self:
        order = None if order is None else checked_order(order)
        found, params = find_method(method), {**(param or {}), **params}
        found.read(params, order, dev is not None)
        texts = ("name", "a model's name", name), ("where", "a condition", where), ("by", "the name of one column", by)
        for option, expected, value in texts:
            if value is not None and not (isinstance(value, str) and value.strip()):
                raise NgramdbError(f"--{option} takes {expected}, not {value!r}")
        return cls(found, params, name, order, dev, where, by, overwrite)

    def open_dev(self, tx: Transaction, reading: dict[str, Any]) -> HeldOut | None:
        if self.dev is not None and not self.method.fitter:
            warn(f"{self.method.name} has nothing to tune, so --dev is not used")
        return HeldOut.open(tx, self.dev, reading) if self.dev is not None and self.method.fitter else None

    def check_names(self, tx: Transaction, corpus_grows: bool = False) -> None:
        """Refuse to replace a model, where it is plain without counting that the new one differs."""
        for name, held in tx.manifest.models.items():
            if self.by is None:
                is_wanted = name == self._name()
            else:
                is_alike = self.where is None and held.settings.get("by") == self.by
                is_wanted = is_alike and name == self._name(held.settings.get("group"))
            differs = held.method != self.method.name or self.order not in (None, held.order)
            if is_wanted and (differs or corpus_grows or tx.manifest.is_stale(held)):
                tx.needs_model(name, "another", self.overwrite)

    def check_documents(self, tx: Transaction) -> None:
        """Refuse a column or a condition that the documents cannot take."""
        if tx.manifest.parts and (self.where or self.by):
            with selection.over_documents(tx, "counting/document_groups", self.where, [self.by] if self.by else None):
                pass

    def estimate(self, tx: Transaction, dev: HeldOut | None) -> str | dict[Any, str]:
        """The model's name, or that of each group's."""
        whole = counts_for(tx, self.order)
        order = self.order or whole.order
        request = Request(whole, self.method, order, self.method.read(self.params, order, self.dev is not None), dev)
        if self.by is None:
            add_model(tx, replace(request, counts=counts_for(tx, order, self.where)), self._name(), self.overwrite)
            return self._name()
        names = {}
        for group, counts in count_groups(tx, self.by, self.where):
            names[group.value] = self._name(group.label)
            add_model(tx, replace(request, counts=counts, group=group), names[group.value], self.overwrite)
        return names

    def _name(self, group: str | None = None) -> str:
        if group is not None:
            return f"{self.name}/{group}" if self.name else group
        return self.name or (f"{self.method.name} where {self.where}" if self.where else self.method.name)
