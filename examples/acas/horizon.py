"""What does a 60 s horizon gain over 40 s, and what does it cost in memory? (Section 5.2.)"""

import numpy as np
from common import save

from trimtab import acas
from trimtab.acas import tuning
from trimtab.acas.tracking import CLOSEST

DESIGNS = {
    "default": acas.Penalties(),
    # The corner of the search space that alerts earliest.
    "eager": acas.Penalties(alert=1e-4, duration=3e-6, rate=5e-5, crossing=2e-4, proximity=1.0),
}

encounters, results = acas.Encounters(50_000), {}
for design, penalties in DESIGNS.items():
    for horizon in (40, 60):
        policy = acas.Policy(penalties, horizon)
        metrics, archive = (
            acas.evaluate(policy, encounters).metrics,
            acas.Archive(policy, encounters),
        )
        front = tuning.search_front(
            archive, "or", tuning.largest_diff(policy, "or"), generations=15
        )
        first = np.concatenate([record.first for record in archive.records])
        weight = np.concatenate([record.weight for record in archive.records])
        result = results[f"{design}, {horizon} s"] = {
            "megabytes": policy.table.nbytes / 1e6,
            "metrics": metrics,
            "advised_before_34_s": np.average(first < CLOSEST - 34, weights=weight * (first > 0)),
            "alerts_needed": {limit: front.alerts_needed(limit) for limit in (0.02, 0.01)},
            "fewest_surprises": front.points[-1, 1],
        }
        print(design, horizon, result)
save("horizon", results)
