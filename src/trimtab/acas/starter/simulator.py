"""Solves and flies one collision-avoidance logic. A research model: not for flight."""

from trimtab import acas

# Every design meets the same encounters. More of them give steadier metrics and take longer.
# For an MIT Lincoln Laboratory model, add the file's full path: model="/data/cor_v1.txt".
ENCOUNTERS = acas.Encounters(20_000, seed=0)


def simulate(params: dict[str, float]) -> dict[str, float]:
    policy = acas.Policy(acas.Penalties.of(params))
    return acas.evaluate(policy, ENCOUNTERS).metrics
