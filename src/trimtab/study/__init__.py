"""The front door. Importing it loads NumPy but none of the heavier numerics."""

from trimtab.study.study import Study

__all__ = ["Study"]
