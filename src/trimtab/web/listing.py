"""One page of the table of runs, sorted and filtered here, since a browser cannot hold them all."""

from typing import NamedTuple

import numpy as np

from trimtab.arrays import Floats
from trimtab.plot.digest import Digest

PAGE = 15


class Listing(NamedTuple):
    show: str = "all"  # or one of the digest's groups
    sort: int = 0  # the column's place
    descending: bool = True
    page: int = 0


class Page(NamedTuple):
    listing: Listing
    columns: list[tuple[str, Floats]]  # heading and values, by id
    ids: list[int]
    first: int
    total: int


def listed(digest: Digest, listing: Listing) -> Page:
    """Return the page asked for, or the nearest that exists."""
    table, objectives = digest.table, digest.problem.objectives
    named = {name: digest.column(name) for name in objectives}
    named |= table["params"] | table["metrics"]
    columns = [("Run", table["about"]["id"]), ("State", table["about"]["state"])]
    columns += [("Score", digest.scores), *((digest.label(n), c) for n, c in named.items())]
    ids = (
        np.flatnonzero(digest.groups[listing.show]) if listing.show in digest.groups else digest.ids
    )
    sort = listing.sort if 0 <= listing.sort < len(columns) else 0
    keys = columns[sort][1][ids]
    if keys.dtype.kind not in "if":
        keys = np.unique(keys.astype(str), return_inverse=True)[1]
    ids = ids[np.argsort(-keys if listing.descending else keys, kind="stable")]  # NaN comes last
    page = max(0, min(listing.page, (len(ids) - 1) // PAGE))
    shown = ids[page * PAGE : (page + 1) * PAGE].tolist()
    return Page(listing._replace(sort=sort, page=page), columns, shown, page * PAGE, len(ids))
