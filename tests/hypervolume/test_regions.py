import moocore
import numpy as np
import pytest
from numpy.testing import assert_allclose

from trimtab.pareto.boxes import Region
from trimtab.pareto.dominance import nondominated, ranks


def corners(boxes):
    return (np.take_along_axis(boxes.levels, side, axis=0) for side in (boxes.low, boxes.high))


@pytest.mark.parametrize("m", [1, 2, 3, 5, 20, 40])
def test_dominance_matches_brute_force_with_ties_and_gaps(m):
    costs = np.random.default_rng(m).choice([-np.inf, 0, 1, 2, 3, np.inf], (60, m))
    costs[7], costs[8, 0] = costs[3], np.nan
    beaten = ((costs[:, None] <= costs).all(axis=2) & (costs[:, None] < costs).any(axis=2)).any(0)
    expected = ~beaten & ~np.isnan(costs).any(axis=1)
    assert (nondominated(costs) == expected).all()
    assert ((ranks(costs) == 0) == expected).all()
    assert len(nondominated(costs[:0])) == len(ranks(costs[:0])) == 0


@pytest.mark.parametrize("m", [1, 2, 3, 4, 6])
@pytest.mark.parametrize(("n", "levels"), [(0, 9), (1, 9), (30, 4), (30, 10**6)])
def test_boxes_tile_the_undominated_region(m, n, levels):
    rng = np.random.default_rng(n + m)
    costs, y = rng.integers(levels, size=(n, m)) / levels, rng.uniform(-0.3, 1.2, (500, m))
    free = ~(costs[:, None] <= y).all(axis=2).any(axis=0)
    region = Region(costs)
    low, high = corners(region.boxes(cap=10_000))
    assert (((low[:, None] <= y) & (y < high[:, None])).all(axis=2).sum(axis=0) == free).all()
    assert (region.contains(y) == free).all()

    around, owner = region.boxes_around(y[free])
    near, far = corners(around)
    assert ((near[owner] <= y[free]) & (y[free] < far[owner])).all()
    assert set(map(tuple, np.hstack([near, far]))) <= set(map(tuple, np.hstack([low, high])))
    if n and m > 1:
        volume = (np.clip(high, 0, 1) - np.clip(low, 0, 1)).prod(axis=1).sum()
        assert_allclose(1 - volume, moocore.hypervolume(costs, ref=np.ones(m)))


def test_listing_stops_at_the_cap():
    region = Region(np.random.default_rng(0).dirichlet(np.ones(4), 40))
    count = len(region.boxes(cap=10_000).low)
    assert all(region.boxes(cap) is None for cap in range(1, count - 1, 7))
    assert len(region.boxes(count + 2).low) == count
    assert Region(np.random.default_rng(0).random((500, 20))).boxes(cap=4000) is None
