"""Car side impact, from response surfaces that were fitted to finite-element crash simulations.

The surfaces are those of Gu et al. (2001), in the form with three objectives and ten constraints
that Jain and Deb (2014) published as a test problem.
"""

import json
from pathlib import Path


def simulate(params: dict[str, float]) -> dict[str, float]:
    x1, x2 = params["pillar_inner"], params["pillar_reinforcement"]
    x3, x4 = params["floor_side"], params["cross_members"]
    x5, x6, x7 = params["door_beam"], params["door_beltline"], params["roof_rail"]
    panels = 4.9 * x1 + 6.67 * x2 + 6.98 * x3 + 4.01 * x4 + 1.78 * x5 + 0.00001 * x6 + 2.73 * x7
    pillar_speed = 10.58 - 0.674 * x1 * x2 - 0.67275 * x2
    door_speed = 16.45 - 0.489 * x3 * x7 - 0.843 * x5 * x6
    chest_upper = 0.261 - 0.06486 * x1 + 0.0154464 * x6
    chest_upper += -0.0159 * x1 * x2 - 0.019 * x2 * x7 + 0.0144 * x3 * x5
    chest_middle = 0.214 - 0.0587118 * x1 + 0.030408 * x3 + 0.00817 * x5
    chest_middle += 0.03099 * x2 * x6 - 0.018 * x2 * x7 - 0.00364 * x5 * x6 - 0.018 * x2**2
    return {
        "weight": 1.98 + panels,
        "pubic_force": 4.72 - 0.5 * x4 - 0.19 * x2 * x3,
        "intrusion": (pillar_speed + door_speed) / 2,
        "abdomen_load": 1.16 - 0.3717 * x2 * x4 - 0.0092928 * x3,
        "chest_upper": chest_upper,
        "chest_middle": chest_middle,
        "chest_lower": 0.74 - 0.61 * x2 - 0.031296 * x3 - 0.031872 * x7 + 0.227 * x2**2,
        "rib_upper": 28.98 + 3.818 * x3 - 4.2 * x1 * x2 + 1.27296 * x6 - 2.68065 * x7,
        "rib_middle": 35.31728 + 2.95 * x3 - 5.057 * x1 * x2 - 3.795 * x2 - 3.4431 * x7,
        "rib_lower": 46.36 - 9.9 * x2 - 4.4505 * x1,
        "pillar_speed": pillar_speed,
        "door_speed": door_speed,
    }


if __name__ == "__main__":
    results = simulate(json.loads(Path("params.json").read_text()))
    Path("results.json").write_text(json.dumps(results))
