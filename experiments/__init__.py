"""The researcher's entry points: pretraining, benchmarks, ablations, tables."""
