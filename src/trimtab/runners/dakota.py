"""The files of a Dakota analysis driver, which is called as `driver params.in results.out`."""

from collections.abc import Mapping, Sequence
from typing import Any

from trimtab.runners.outcome import DesignError
from trimtab.runners.outputs import is_number, to_number

PARAMS = "params.in"
RESULTS = "results.out"


def params_text(run: int, params: Mapping[str, Any], responses: Sequence[str]) -> str:
    """Return a parameters file in Dakota's standard format that asks for values only."""
    continuous = [(i, name) for i, name in enumerate(params, 1) if isinstance(params[name], float)]
    rows = [
        (len(params), "variables"),
        *((f"{v:.16e}" if isinstance(v, float) else v, name) for name, v in params.items()),
        (len(responses), "functions"),
        *((1, f"ASV_{i}:{name}") for i, name in enumerate(responses, 1)),
        (len(continuous), "derivative_variables"),
        *((index, f"DVV_{i}:{name}") for i, (index, name) in enumerate(continuous, 1)),
        (0, "analysis_components"),
        (run + 1, "eval_id"),
    ]
    return "".join(f"{value!s:>24} {label}\n" for value, label in rows)


def read_results(text: str, responses: Sequence[str]) -> dict[str, float]:
    """Return the values in a results file: by label if labels name all responses, else in order.

    >>> read_results("1.5D0 f1\\n2.5 f2\\n[ 0.1 0.2 ]", ["mass", "drag"])
    {'mass': 1.5, 'drag': 2.5}
    """
    if text.lstrip().lower().startswith("fail"):
        raise DesignError(f"the driver reported failure in {RESULTS}")
    values: list[float] = []
    labels: dict[str, int] = {}
    for word in text.partition("[")[0].split():  # gradients and Hessians follow in brackets
        if is_number(word):
            values.append(to_number(word))
        elif values and len(values) - 1 not in labels.values() and word[0].isalpha():
            labels[word] = len(values) - 1
        else:
            raise DesignError(f"{RESULTS} has {word!r} where a number belongs")
    if not values:
        raise DesignError(f"{RESULTS} is empty")
    if labels.keys() >= set(responses):
        return {label: values[index] for label, index in labels.items()}
    folded = {label.casefold(): index for label, index in labels.items()}
    in_order = all(folded.get(name.casefold(), i) == i for i, name in enumerate(responses))
    if len(values) != len(responses) or not in_order:
        raise DesignError(
            f"{RESULTS} has {len(values)} values ({', '.join(labels) or 'without labels'}), "
            f"which do not line up with {', '.join(responses)}; "
            "list the driver's responses in order in the setting 'dakota'"
        )
    return dict(zip(responses, values, strict=True))
