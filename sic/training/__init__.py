"""Pretraining on synthetic tables."""
