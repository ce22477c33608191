"""Distributions over synthetic censored tables. A prior is composed of pieces in `conf/prior/`."""
