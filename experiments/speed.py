"""`python -m experiments.speed`: fit and predict from a raw frame, for SIC and its peers side by side."""

import multiprocessing
from collections.abc import Iterator

import hydra
import matplotlib
import pandas as pd
from omegaconf import DictConfig

from experiments.datasets import dataset_config
from experiments.reporting import drawing
from experiments.store import write_measurements
from experiments.timing.cases import Case, measure
from experiments.timing.figure import LINES, against_rows


def runs(cfg: DictConfig) -> Iterator[tuple[Case, str]]:
    """Each case with SIC first and the peer to beat second."""
    cohorts = [Case(name, dataset_config(name).expected.rows, 0) for name in cfg.cohorts]
    for case in (*cohorts, *(Case("long", *shape) for shape in cfg.long)):
        yield from ((case, name) for name in LINES if case.rows <= cfg.most_rows.get(name, case.rows))
    yield from ((Case("wide", *shape), name) for shape in cfg.wide for name in ("sic", "component_cox"))


@hydra.main(config_path="../conf", config_name="speed", version_base="1.3")
def main(cfg: DictConfig) -> None:
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["experiments.timing.cases"])
    rows = []
    with processes.Pool(1, maxtasksperchild=1) as pool:
        for case, contender in runs(cfg):
            rows.append(pool.apply(measure, (case, contender, cfg.threads, cfg.seed)))
            print("{kind} {rows:,}: {method} {seconds:.3f} s, Ctd {ctd:.3f}".format(**rows[-1]), flush=True)
    results = pd.DataFrame(rows).assign(threads=cfg.threads)
    by_case = results.groupby(["kind", "rows", "columns"]).seconds
    results["sic_time_ratio"] = by_case.transform("first") / results.seconds
    folder = write_measurements(cfg.suite, "speed", {"speed": results})
    matplotlib.rcParams.update(drawing.STYLE)
    drawing.save(against_rows(results), folder / "speed.png")


if __name__ == "__main__":
    main()
