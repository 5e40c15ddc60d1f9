"""A stand-in for your simulator: the bending of a tubular cantilever."""

import argparse
import json
import math

LENGTH = 2000.0  # mm
LOAD = 1500.0  # N
# Young's modulus (MPa), yield strength (MPa), density (kg/m³), and a rough price (EUR/kg)
MATERIALS = {
    "steel": (210_000, 355, 7850, 2.0),
    "aluminium": (70_000, 240, 2700, 8.0),
    "titanium": (114_000, 880, 4430, 40.0),
}


def simulate(diameter: float, wall: float, material: str) -> dict[str, float]:
    modulus, strength, density, price = MATERIALS[material]
    bore = diameter - 2 * wall
    area = math.pi / 4 * (diameter**2 - bore**2)
    inertia = math.pi / 64 * (diameter**4 - bore**4)
    stress = LOAD * LENGTH * diameter / 2 / inertia
    mass = density * area * LENGTH * 1e-9
    return {
        "mass": mass,
        "deflection": LOAD * LENGTH**3 / (3 * modulus * inertia),
        "cost": price * mass + 0.004 * diameter**2,  # a wider tube needs a bigger clamp
        "safety_factor": strength / stress,
        "stress": stress,  # the study does not use it, but keeps it
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--diameter", type=float, required=True)
    parser.add_argument("--wall", type=float, required=True)
    parser.add_argument("--material", choices=MATERIALS, required=True)
    print(json.dumps(simulate(**vars(parser.parse_args()))))
