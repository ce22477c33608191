"""The compact model: regression is built in, and a network decides how far to trust each term."""
