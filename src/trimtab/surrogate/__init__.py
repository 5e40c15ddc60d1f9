"""Gaussian-process models of the metrics, on the unit cube."""
