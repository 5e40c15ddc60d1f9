from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RegularGridInterpolator

from trimtab import acas
from trimtab.acas.solver import Grid, solve
from trimtab.errors import InputError

TWINS = [0, 2, 1, 4, 3, 6, 5, 8, 7]


def next_rate(rate, advisory, responding, noise):
    if not (advisory and responding):
        return rate + 3 * noise
    sense = -1 if advisory % 2 else 1
    demand = [0, 1500, 1500, 2500][(advisory - 1) // 2] / 60
    acceleration = (0.25 if advisory <= 4 else 0.35) * 32.2
    if sense * rate < demand:
        return sense * min(demand, sense * rate + acceleration + noise)
    return sense * max(demand, sense * rate + 3 * noise)


def brute_force(grid, horizon, proximity, step):
    """Every state and advisory, one by one, with no use of symmetry."""
    axes = grid.v, grid.h, grid.v
    states = list(product(*axes))
    shape = (*map(len, axes), 9, 2)
    final = [(abs(h) <= 175) + proximity * max(0, 1 - abs(h) / 700) for _, h, _ in states]
    value = np.repeat(final, 18).reshape(shape)
    tables = [value]
    noises = list(product([(0, 0.5), (1, 0.25), (-1, 0.25)], repeat=2))
    for _ in range(horizon):
        table = np.zeros((len(states), 9, 2))
        for a, rho, ((n0, p0), (n1, p1)) in product(range(9), range(2), noises):
            points = []
            for v0, h, v1 in states:
                w0, w1 = next_rate(v0, a, rho, n0), v1 + 3 * n1
                points.append((w0, h + (v1 + w1 - v0 - w0) / 2, w1))
            points = np.clip(points, [axis[0] for axis in axes], [axis[-1] for axis in axes])
            table[:, a, rho] += p0 * p1 * RegularGridInterpolator(axes, value[..., a, rho])(points)
        value = np.empty_like(table)
        for (s, (v0, h, _)), old, rho in product(enumerate(states), range(9), range(2)):
            value[s, old, rho] = min(
                cost + p[rho] * table[s, a, 1] + (1 - p[rho]) * table[s, a, 0]
                for a, (cost, p) in step(old, h, v0).items()
            )
        value = value.reshape(shape)
        tables.append(table.reshape(shape))
    return np.array(tables)


def test_agrees_with_brute_force(penalties, step):
    grid = Grid(altitudes=(120, 210, 600), rates=(1100, 2900))
    expected = brute_force(grid, 7, penalties.proximity, step)
    assert_allclose(expected, expected[:, ::-1, ::-1, ::-1][..., TWINS, :], atol=1e-12)
    assert_allclose(solve(penalties, 7, grid), expected, rtol=1e-5, atol=1e-7)


def test_is_mirror_symmetric_to_the_last_bit(policy):
    assert policy.table.shape == (41, 15, 35, 15, 9, 2)
    assert_array_equal(policy.table, policy.table[:, ::-1, ::-1, ::-1][..., TWINS, :])


def test_a_longer_horizon_extends_the_table(policy):
    assert_array_equal(acas.Policy(horizon=60).table[:41], policy.table)


@pytest.mark.parametrize("horizon", [1, 61, 40.5, "40"])
def test_refuses_a_bad_horizon(horizon):
    with pytest.raises(InputError, match="horizon"):
        acas.Policy(horizon=horizon)


@pytest.mark.parametrize(
    ("values", "message"),
    [({"alrt": 1}, "Did you mean 'alert'"), ({"rate": -1}, "'rate'"), ({"weaken": np.nan}, "nan")],
)
def test_refuses_bad_penalties(values, message):
    with pytest.raises(InputError, match=message):
        acas.Penalties.of(values)
