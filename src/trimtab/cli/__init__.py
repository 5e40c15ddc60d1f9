"""The `trimtab` command. Modules here import nothing heavy until a command needs it."""


def main() -> None:
    """Run the command line."""
    from trimtab.cli.app import app

    app(prog_name="trimtab")
