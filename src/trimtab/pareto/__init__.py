"""Dominance, boxes and hypervolume, on arrays of costs: everything is minimised."""
