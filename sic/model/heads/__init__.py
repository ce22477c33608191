"""Heads. Each owns its loss and its curves."""
