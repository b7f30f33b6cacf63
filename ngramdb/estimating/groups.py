"""The groups of documents that `estimate --by` makes one model each of."""

import math
from dataclasses import dataclass, replace

import msgspec

from ngramdb.counting import selection
from ngramdb.counting.corpus import NothingToCount
from ngramdb.counting.count_sets import counts_for
from ngramdb.errors import NgramdbError, warn
from ngramdb.execution.queries import identifier, literal
from ngramdb.limits import MAX_GROUP_MODELS
from ngramdb.storage.manifest import CountSet, ModelEntry
from ngramdb.storage.transaction import Transaction


@dataclass(frozen=True)
class Group:
    """`label` is the value as text. `where` selects the group's documents, and `prior` is their share of all."""

    column: str
    value: object
    label: str
    where: str
    prior: float


def in_class_of(old: ModelEntry, new: ModelEntry) -> ModelEntry:
    """`new`, standing for the group that `old` was made of, if it was made of one."""
    group = {key: old.settings[key] for key in ("by", "group") if key in old.settings}
    return msgspec.structs.replace(new, prior=old.prior, settings=new.settings | group)


def count_groups(tx: Transaction, column: str, where: str | None) -> list[tuple[Group, CountSet]]:
    """Each group that has any text, with its counts. The priors of those groups sum to 1."""
    counted, empty = [], []
    for group in _find_groups(tx, column, where):
        try:
            counted.append((group, counts_for(tx, None, group.where)))
        except NothingToCount:
            empty.append(group.label)
    if not counted:
        raise NgramdbError(f"no document with any text has {where}")
    if empty:
        warn(f"these values of {column} have no text, and so no model: {', '.join(empty)}")
    total = math.fsum(group.prior for group, _ in counted)
    return [(replace(group, prior=group.prior / total), counts) for group, counts in counted]


def _find_groups(tx: Transaction, column: str, where: str | None) -> list[Group]:
    """The values of a column among the documents that meet `where`, in order."""
    if not tx.manifest.parts:
        raise NgramdbError(f"{tx.root} has no documents to group: add some with `ngramdb ingest`")
    with selection.over_documents(tx, "estimating/group_sizes", where, [column]) as relation:
        rows = relation.limit(MAX_GROUP_MODELS + 1).to_arrow_table().to_pylist()
    if len(rows) > MAX_GROUP_MODELS:
        raise NgramdbError(
            f"{column} has {rows[0]['all_groups']:,} different values, and --by makes at most "
            f"{MAX_GROUP_MODELS:,} models: choose another column, or fewer documents with --where"
        )
    groups, labels = [], {row["label"] for row in rows}
    for row in rows:
        label = row["label"]
        test = "is null" if label is None else f"= ({literal(label)})"
        condition = f"{identifier(column)}::varchar {test}"
        if not label:
            label = "NULL" if label is None else "''"
            while label in labels:
                label = f"({label})"
        value = label if isinstance(row["value"], list | dict) else row["value"]
        groups.append(Group(column, value, label, f"({where}\n) and {condition}" if where else condition, row["share"]))
    return groups
