"""Filling in templates. Jinja escapes every value, so users' text stays text."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

import trimtab
from trimtab.errors import NothingFeasible
from trimtab.plot import evidence, fronts
from trimtab.problem.display import counted, number, percent, quantity
from trimtab.problem.notebook import domain
from trimtab.reporting.comparison import contrast


@cache
def templates(package: str) -> Environment:
    """Return a package's templates, and the shared ones."""
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("trimtab.reporting")])
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"number": number, "percent": percent, "quantity": quantity}
    environment.filters |= {"count": "{:,}".format, "plural": counted, "domain": domain}
    environment.tests["nothing_feasible"] = lambda error: isinstance(error, NothingFeasible)
    environment.globals |= {"fronts": fronts, "evidence": evidence, "contrast": contrast}
    environment.globals["version"] = trimtab.__version__
    return environment


@cache
def script(package: str, name: str) -> str:
    """Return one of a package's scripts, or of the shared ones, to put inside a page."""
    environment = templates(package)
    assert environment.loader is not None
    return environment.loader.get_source(environment, name)[0]


def encodable(text: str) -> str:
    """Replace what UTF-8 cannot hold: a file's name in a failure's reason may not be text."""
    return text.encode(errors="replace").decode()


def content_policy(scripts: Iterable[str], *, served: bool = False) -> str:
    """Return a policy under which only these scripts run, and nothing is fetched from elsewhere."""
    hashes = [b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts]
    own = ["'self'"] if served else []
    allowed = {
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
