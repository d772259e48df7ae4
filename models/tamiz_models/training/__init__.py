"""Data, fitting and evaluation. Needs the `train` extra."""
