"""trimtab inside other tools: see the modules `optuna`, `pymoo` and `openmdao`.

Each needs its library to be installed, and uses only trimtab's public interface.
"""
