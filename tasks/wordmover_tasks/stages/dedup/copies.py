"""The stage that finds identical texts, so that later stages see one row of each."""

from collections.abc import Iterator

import numpy as np

from wordmover_engine.arrays import Array
from wordmover_tasks.kinds.kind import Store, together
from wordmover_tasks.running.work import Work
from wordmover_tasks.stages.dedup.numbering import turns_of
from wordmover_tasks.stages.dedup.texts import IDENTITIES, recalled

_COPIES, _BLANKS = "copies", "blanks"


def find_copies(work: Work) -> Store:
    """A text's first row is the `leader` of the others."""
    records = IDENTITIES.received(work)
    records = records[~np.isin(records["row"], recalled(work).resent)]
    is_blank = ~records["digest"].any(axis=1)
    blanks, records = records["row"][is_blank], records[~is_blank]
    # Most texts are alone, and half of a digest shows that far sooner.
    _, digest_of, counts = np.unique(records["digest"][:, 0], return_inverse=True, return_counts=True)
    records = records[counts[digest_of] > 1]
    records = records[np.lexsort((turns_of(records["row"]), *records["digest"].T))]
    leads = np.append(True, (records["digest"][1:] != records["digest"][:-1]).any(axis=1))[: len(records)]
    rows, leaders = records["row"], records["row"][leads][np.cumsum(leads) - 1]
    return together(
        work.saving(_COPIES, {"rows": rows[~leads], "leaders": leaders[~leads]}),
        work.saving(_BLANKS, {"rows": blanks}),
        IDENTITIES.discarding(work),
    )


def copies_of(work: Work) -> Iterator[tuple[Array, Array]]:
    """Rows and their leaders, in parts."""
    return ((part["rows"], part["leaders"]) for part in work.artifacts(_COPIES))


def blanks_of(work: Work) -> Array:
    return work.remember(_BLANKS, lambda: np.sort(np.concatenate([part["rows"] for part in work.artifacts(_BLANKS)])))


def are_distinct(work: Work, signed: Array) -> Array:
    """False for a copy, a blank, and a row that the collection holds already."""

    def others() -> Array:
        # It ends in a number that no row has, so that every search finds a place.
        listed = [*(rows for rows, _ in copies_of(work)), blanks_of(work), recalled(work).resent, np.array([2**31 - 1])]
        return np.sort(np.concatenate(listed, dtype=np.int32, casting="unsafe"))

    skipped = work.remember("skipped", others)
    distinct: Array = skipped[skipped.searchsorted(signed.astype(np.int32))] != signed
    return distinct
