"""Which inputs a database holds already, and taking out those that are replaced."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ngramdb.corpus.parts import rewrite_part
from ngramdb.errors import NgramdbError, warn
from ngramdb.storage.jobs import fingerprint
from ngramdb.storage.manifest import Input, Member, Part
from ngramdb.storage.transaction import Transaction


def gather(members: list[Member], parts: list[Part]) -> Input:
    """An input of these members. A part that holds nothing is left out."""
    name = members[0].name + (f" and {len(members) - 1} more" if len(members) > 1 else "")
    parts = [part for part in parts if part.sentences.rows or part.documents.rows]
    return Input(name, fingerprint([member.fingerprint for member in members]), parts, members)


def reconcile(tx: Transaction, offered: Sequence[Member], overwrite: bool, whole: bool) -> list[int]:
    """Remove from the manifest what the offered inputs replace. Returns the positions of those that are not held."""
    held = [member for each in tx.manifest.inputs for member in each.members]
    pairs: dict[int, int] = {}
    _pair(offered, held, pairs, lambda member: (member.path, member.fingerprint), set())
    contents = {(member.path, member.fingerprint) for member in offered}
    paths = {member.path for member in offered if member.path}
    dropped = {
        i for i, member in enumerate(held) if member.path in paths and (member.path, member.fingerprint) not in contents
    }
    if dropped and not overwrite:
        raise NgramdbError(
            f"{tx.root} holds {held[min(dropped)].name} with other content, or read with other options: "
            "replace it with --overwrite"
        )
    in_place = set(pairs)
    _pair(offered, held, pairs, lambda member: (member.name.rpartition("/")[2], member.fingerprint), dropped)
    if moved := sorted(set(pairs) - in_place):
        example = f"{offered[moved[0]].name} is the same as {held[pairs[moved[0]]].path}"
        warn(f"skipped {len(moved)} of the inputs, already ingested from another folder: {example}")
    if whole:
        dropped = set(range(len(held))) - set(pairs.values())
        if dropped and not overwrite:
            raise NgramdbError(
                f"{tx.root} holds {len(dropped)} other inputs, such as {held[min(dropped)].name}: remove them with "
                "--overwrite, or keep them and use `ngramdb ingest` and `ngramdb estimate`"
            )
    if dropped:
        _remove(tx, dropped)
    return [position for position in range(len(offered)) if position not in pairs]


def _pair(
    offered: Sequence[Member],
    held: list[Member],
    pairs: dict[int, int],
    key: Callable[[Member], object],
    barred: set[int],
) -> None:
    """Pair offered inputs with held ones of the same key, each at most once."""
    free = defaultdict(list)
    for position in sorted(set(range(len(held))) - set(pairs.values()) - barred, reverse=True):
        free[key(held[position])].append(position)
    for position, member in enumerate(offered):
        if position not in pairs and free[key(member)]:
            pairs[position] = free[key(member)].pop()


def _remove(tx: Transaction, dropped: set[int]) -> None:
    inputs, first = [], 0
    for each in tx.manifest.inputs:
        keep = [first + i not in dropped for i in range(len(each.members))]
        first += len(keep)
        if all(keep):
            inputs.append(each)
        elif any(keep):
            # Small files share one part, which is written again without the ones that go.
            job = tx.job("corpus", each.parts, keep)
            documents = np.repeat(keep, [member.documents for member in each.members])
            members = [member for member, kept in zip(each.members, keep, strict=True) if kept]
            inputs.append(gather(members, [rewrite_part(job, part, documents) for part in each.parts]))
    tx.manifest.inputs = inputs
