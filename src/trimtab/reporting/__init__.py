"""The one-file report, and the parts of a page that it shares with the dashboard."""

from trimtab.reporting.document import report

__all__ = ["report"]
