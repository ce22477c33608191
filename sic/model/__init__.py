"""The networks: a backbone reads the context, and a head turns its output into curves."""
