"""Errors whose message is all that the user needs."""


class BenchmarkError(Exception):
    """Something that the user can put right. The message says what was found and what to do."""


class StaleResultError(BenchmarkError):
    """A stored fold was computed with other settings, data or weights."""
