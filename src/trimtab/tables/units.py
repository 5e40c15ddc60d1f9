"""Units as they are written in headers and cells. They are compared, never converted."""

import re
import unicodedata

_IN_BRACKETS = re.compile(r"(.*?)\s*[\[(]([^\[\]]*)[\])]\s*", re.DOTALL)
_COMMON = re.compile(
    r"[kMGmunc]?(m|g|s|N|Pa|W|J|V|A|Hz|L|K|t|bar)[23]?(/\w+)?|°[CF]?|in|ft|lbs?|[pk]si|min|h|%"
)
_SPELLINGS = {
    "sec": "s", "seconds": "s", "mins": "min", "minutes": "min", "hr": "h", "hours": "h",
    "c": "°C", "°c": "°C", "degc": "°C", "degf": "°F", "deg": "°", "degrees": "°", "degree": "°",
    "percent": "%", "pct": "%", "usd": "$", "eur": "€", "gbp": "£", "lbs": "lb", "-": "",
}  # fmt: skip


def split_unit(header: str) -> tuple[str, str]:
    """Split a header into its name and the unit in brackets, if any.

    >>> split_unit("speed [mm/s]"), split_unit("speed")
    (('speed', 'mm/s'), ('speed', ''))
    """
    match = _IN_BRACKETS.fullmatch(unicodedata.normalize("NFKC", header))
    return (match[1], match[2].strip()) if match else (header, "")


def _spelling(unit: str) -> str:
    unit = re.sub(r"[\s^*·.]", "", unicodedata.normalize("NFKC", unit)).replace("μ", "u")
    return _SPELLINGS.get(unit.lower(), unit)


def same_unit(written: str, declared: str) -> bool:
    """Tell whether two spellings mean one unit. Case counts, unless `written` has only one.

    >>> same_unit("degC", "°C"), same_unit("MPA", "MPa"), same_unit("mPa", "MPa")
    (True, True, False)
    """
    one_case = written.isupper() or written.islower()
    written, declared = _spelling(written), _spelling(declared)
    return written == declared or (one_case and written.lower() == declared.lower())


def units_clash(written: str, declared: str | None) -> bool:
    """Tell whether both units are given, and differ."""
    return bool(_spelling(written) and declared and not same_unit(written, declared))


def is_common_unit(text: str) -> bool:
    """Tell whether a word is a well-known unit, to tell a row of units from one of labels."""
    return bool(_COMMON.fullmatch(_spelling(text)))
