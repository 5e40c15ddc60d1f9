import pytest

from trimtab import acas


@pytest.fixture(scope="session")
def policy():
    return acas.Policy()


@pytest.fixture(scope="session")
def penalties():
    """All different, so that a penalty charged in the wrong place shows."""
    return acas.Penalties(0.003, 0.0002, 0.0011, 0.005, 0.0007, 0.009, 0.0023, 0.17)


@pytest.fixture(scope="session")
def step(penalties):
    """The rules of one step, written out plainly: {next advisory: (cost, response by ρ)}."""
    sense = [0, -1, 1, -1, 1, -1, 1, -1, 1]
    rank = [0, 1, 1, 2, 2, 2, 2, 3, 3]
    demand = [0, 0, 0, 25, 25, 25, 25, 2500 / 60, 2500 / 60]
    changes = [[1, 2, 3, 4], [5, 6], [5, 6], [1, 6, 7], [2, 5, 8], [1, 6, 7], [2, 5, 8]]
    changes += [[1, 6], [2, 5]]

    def options(old, h, v0):
        found = {}
        for new in sorted({0, old, *changes[old]}):
            cost, response = penalties.duration * rank[new], 1 / 6
            if new not in (0, old):
                cost += penalties.rate * max(0, demand[new] - sense[new] * v0) / 25
                if sense[new] == sense[old]:
                    cost += penalties.strengthen if rank[new] > rank[old] else penalties.weaken
                    response = 1 / 4
                else:
                    cost += penalties.reversal if old else penalties.alert
                    cost += penalties.crossing * (sense[new] * h > 100)
            found[new] = cost, (response, 1 if new == old else response)
        return found

    return options
