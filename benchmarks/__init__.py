"""Benchmarks of trimtab beside its peers: see README.md."""
