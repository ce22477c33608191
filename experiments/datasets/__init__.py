"""Benchmark cohorts. Each is a YAML in `conf/dataset/` whose `loader` returns `(X, y)`."""

from experiments.datasets.dataset import Dataset, dataset_config, load_dataset, public_datasets

__all__ = ["Dataset", "dataset_config", "load_dataset", "public_datasets"]
