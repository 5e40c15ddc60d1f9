"""The addresses that people are sent. The study remembers where it was last served."""

from urllib.parse import urlsplit

from trimtab.errors import InputError
from trimtab.problem.answers import OWNER, expert_name
from trimtab.study import Study

HOST, PORT = "127.0.0.1", 8765
_MEMO = "served at"


def invite(study: Study, name: str) -> str:
    """Return the end of a new private link, to follow the server's address."""
    if expert_name(name) == OWNER:
        raise InputError(f"The name {OWNER!r} is taken: the study's owner answers under it.")
    return f"vote?token={study.invite(name)}"


def checked(url: str) -> str:
    """Return a public address with its final slash."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or set(url) & set("?#@ ") or not url.isprintable():
        raise InputError(f"The address must be like https://trimtab.example.org/, not {url!r}.")
    return url.rstrip("/") + "/"


def local(host: str, port: int, scheme: str = "http") -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/"


def remember(study: Study, address: str, port: int) -> None:
    study.ledger.set_memo(_MEMO, {"address": address, "port": port})


def last_served(study: Study) -> tuple[str, int]:
    """Return the address and port that were last used, or else the usual ones."""
    memo = study.ledger.memo(_MEMO)
    return (memo["address"], memo["port"]) if memo else (local(HOST, PORT), PORT)
