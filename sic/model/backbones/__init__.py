"""Backbones: the paper's transformer and the compact model."""
