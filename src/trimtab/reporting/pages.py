"""Filling in templates. Jinja escapes every value, so users' text stays text."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import trimtab
from trimtab.errors import NothingFeasible
from trimtab.plot import evidence, fronts
from trimtab.plot.digest import run_name
from trimtab.problem.display import counted, number, percent, quantity
from trimtab.problem.notebook import domain
from trimtab.reporting.comparison import contrast


@cache
def templates(*packages: str) -> Environment:
    """Return the shared templates, with those of some more packages."""
    loader = ChoiceLoader([PackageLoader(name) for name in (*packages, "trimtab.reporting")])
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"number": number, "percent": percent, "quantity": quantity}
    environment.filters |= {"count": "{:,}".format, "plural": counted}
    environment.filters |= {"run_name": run_name, "domain": domain}
    environment.tests["nothing_feasible"] = lambda error: isinstance(error, NothingFeasible)
    environment.globals |= {"fronts": fronts, "evidence": evidence, "contrast": contrast}
    environment.globals["version"] = trimtab.__version__
    return environment


@cache
def asset(package: str, name: str) -> Markup:
    """Return one of a package's own style sheets or scripts, to put inside a page."""
    return Markup(files(package).joinpath(name).read_text(encoding="utf-8"))


def plotly_script() -> Markup:
    return asset("plotly", "package_data/plotly.min.js")


def content_policy(scripts: Iterable[str], *, served: bool = False) -> str:
    """Return a policy under which only these scripts run, and nothing is fetched from elsewhere."""
    hashes = [b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts]
    own = ["'self'"] * served
    allowed: dict[str, Any] = {
        "default-src": ["'none'"],
        "script-src": own + [f"'sha256-{each}'" for each in hashes],
        "style-src": ["'unsafe-inline'"],  # plotly styles its figures so
        "img-src": ["data:", "blob:"],
        "connect-src": own or ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'none'"],
    }
    if served:
        allowed["frame-ancestors"] = ["'none'"]
    return "; ".join(" ".join([kind, *sources]) for kind, sources in allowed.items())
