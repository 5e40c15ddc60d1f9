"""Frozen definitions and records: the one place where units, signs and encodings convert."""
