"""Searches over the unit cube: start designs, criterion maxima and fronts."""
