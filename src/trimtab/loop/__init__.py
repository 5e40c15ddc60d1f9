"""The run loop: keeps workers busy, records what they return, and recovers after a crash."""

from trimtab.loop.entry import optimize, try_design
from trimtab.loop.site import is_running

__all__ = ["is_running", "optimize", "try_design"]
