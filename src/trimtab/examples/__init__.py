"""The studies that `trimtab init` writes."""

from pathlib import Path

from trimtab.errors import InputError, suggestion

STARTERS = {
    "beam": "a light, stiff and cheap cantilever, simulated by a small program",
    "car": "a car's side structure in a crash test, from published formulas",
    "lab": "a chemical reaction, for experiments that are run by hand",
    "acas": "the tuning of an aircraft collision-avoidance system",
}


def copy_starter(name: str, folder: Path) -> list[Path]:
    """Copy a starter into a folder, replacing no file. Return its files, the TOML file first."""
    if name not in STARTERS:
        raise InputError(f"There is no example {name!r}. {suggestion(name, STARTERS)}")
    here = Path(__file__).parent
    home = here.parent / "acas" / "starter" if name == "acas" else here / name
    study = folder / f"{name}.toml"
    copies = {study: home / study.name} | {folder / file.name: file for file in home.glob("*.py")}
    for path in [*copies, study.with_suffix(".trimtab")]:
        if path.exists():
            raise InputError(f"{path} exists already, so nothing was written. Try --folder NAME.")
    folder.mkdir(parents=True, exist_ok=True)
    for copy, source in copies.items():
        copy.write_bytes(source.read_bytes())
    return list(copies)
