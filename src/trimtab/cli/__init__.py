"""The `trimtab` command. Modules here import nothing heavy until a command needs it."""

import gc


def main() -> None:
    """Run the command line."""
    # Imports and large tables make many objects that all stay: looking for garbage less often,
    # and not at exit, saves a fifth of what `status` takes.
    gc.set_threshold(100_000)
    from trimtab.cli.app import app

    try:
        app(prog_name="trimtab")
    finally:
        gc.freeze()
