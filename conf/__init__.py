"""Hydra configuration, shipped as a package so that it is found once installed."""
