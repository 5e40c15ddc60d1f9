"""The study file: one SQLite database that several processes on one host may use at once."""
