"""Run every analysis and set the results in the page."""

import platform
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np
from tqdm import tqdm

import sic
from sic import checkpoint
from sic.cohort.cohort import Cohort
from sic.report import describe, disclosure, effects, figures
from sic.report.agreement import Group, HeldOut, HorizonCheck
from sic.report.intervals import BLOCKS, deal_blocks
from sic.report.leaks import find_leaks
from sic.report.plan import Plan, check_external, extra_column, fold_groups, make_plan
from sic.report.sample import Sample
from sic.report.validation import (
    Models,
    Validation,
    cox_penalty,
    cross_validate,
    make_design,
    validate_externally,
)
from sic.report.verdict import Verdict, judge, judge_calibration

LIBRARIES = ("lifelines", "numpy", "pandas", "scikit-learn", "scipy", "torch")


@dataclass
class Assessment:
    """What the page says about the models on one cohort, the user's own or the external one."""

    validation: Validation
    verdict: Verdict
    checks: dict[float, HorizonCheck]
    risk_groups: list[Group] = field(default_factory=list)
    subgroups: dict[str, list[Group]] = field(default_factory=dict)


def render_report(
    cohort: Cohort,
    *,
    horizons: Sequence[float] | None = None,
    external: Cohort | None = None,
    subgroups: Sequence[str] = (),
    group_by: str | None = None,
    cause: int | str | None = None,
    unshrunk: Sequence[str] = (),
    seed: int = 0,
    progress: bool = False,
) -> str:
    """Validate SIC on a cohort, beside ridge Cox and Kaplan-Meier, and describe the result.

    Parameters
    ----------
    cohort : Cohort
    horizons : sequence of float, optional
        Times at which to check risks. By default up to three round times within follow-up.
    external : Cohort, optional
        Other patients, on whom the models fitted to all of `cohort` are scored.
    subgroups : sequence of str
        Names in `cohort.extras`. Results are also given for each value of these columns.
    group_by : str, optional
        A name in `cohort.extras`. Rows with the same value stay in one fold.
    cause : int or str, optional
        With competing risks, the code or label of the cause in focus. By default the first.
    unshrunk : sequence of str
        Columns whose effect SIC leaves unshrunk.
    seed : int, default=0
        Sets the folds. The same input and seed give the same page.
    progress : bool, default=False
        Show a progress bar on standard error.

    Returns
    -------
    str
        A self-contained HTML page.

    Raises
    ------
    ValueError
        If an argument does not fit the cohort. Whatever is merely not estimable is explained in the page.
    """
    plan, sample = make_plan(cohort, horizons, cause), Sample.of(cohort)
    groups = None if group_by is None else fold_groups(cohort, group_by)
    for name in subgroups:
        extra_column(cohort, name, "subgroups")
    if external is not None:
        check_external(cohort, external)
    if seed < 0:
        raise ValueError(f"The seed must be 0 or more, not {seed}.")
    # A stream for each use, so that adding an external cohort or a subgroup changes no other figure.
    for_folds, for_leaks, for_effects, for_internal, for_external = np.random.default_rng(seed).spawn(5)
    content: dict[str, Any] = {"internal": None, "outside": None, "ranked": None}
    design = make_design(cohort.X, sample, groups, for_folds) if plan.main else None
    steps = 2 + (len(design.splits) + 2 + (external is not None) * BLOCKS if design else 0)
    with tqdm(total=steps, desc="Report", unit="step", disable=not progress, leave=False) as bar:
        models = Models(cohort.X, sample, plan, unshrunk)
        bar.update()
        if plan.main and design:
            if external is not None:
                content |= _external(models, external, subgroups, for_external, bar.update)
            validation = cross_validate(cohort.X, sample, plan, design, unshrunk, bar.update)
            content["internal"] = _assess(validation, cohort, subgroups, groups, for_internal)
            bar.update()
            content["ranked"] = effects.importance(models, cohort.X, for_effects)
            content["effects"] = effects.effects(models, cohort.X, content["ranked"], plan.main)
            bar.update()
        cohorts = [cohort] if external is None else [cohort, external]
        content |= _description(cohorts, plan, content["ranked"])
        page = _template().render(
            content,
            cohort=cohort,
            external=external,
            plan=plan,
            design=design,
            leaks=find_leaks(cohort.X, sample, plan.causes, for_leaks),
            group_by=group_by,
            unshrunk=unshrunk,
            seed=seed,
            penalty=cox_penalty(cohort.X.shape[1]),
            weights=checkpoint.describe("compact"),
            versions={"sic": sic.__version__, "Python": platform.python_version()}
            | {name: version(name) for name in LIBRARIES},
        )
        bar.update()
    return page


def _assess(
    validation: Validation,
    cohort: Cohort,
    subgroups: Sequence[str],
    groups: np.ndarray | None,
    rng: np.random.Generator,
) -> Assessment:
    plan, held_out = validation.plan, HeldOut(validation, groups, rng)
    verdict = judge(*(validation.comparisons[kind, plan.cause] for kind in ("concordance", "integrated")))
    assessment = Assessment(validation, verdict, {time: held_out.check(time) for time in held_out.risks})
    if plan.main in assessment.checks:
        assessment.risk_groups = held_out.risk_groups(plan.main)
        present = [name for name in subgroups if name in cohort.extras]
        assessment.subgroups = {name: held_out.subgroups(cohort.extras[name], plan.main) for name in present}
    return assessment


def _external(
    models: Models, external: Cohort, subgroups: Sequence[str], rng: np.random.Generator, tick: Callable
) -> dict[str, Any]:
    sample = Sample.of(external)
    if sample.cases(models.plan.cause).sum() < disclosure.SMALLEST_GROUP:
        return {}
    X = external.X.rename(columns=str)[models.sic.schema_.names]
    try:
        unseen = (np.isnan(models.sic.schema_.encode(X)) & X.notna()).any(axis=1).sum()
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # new levels were just named
            unusual = models.sic.outside_range(X).any(axis=1).sum()
            validation = validate_externally(models, X, sample, deal_blocks(rng, len(sample)), tick)
    except ValueError as error:
        raise ValueError(f"{external.source}: {error}") from error
    return {
        "outside": _assess(validation, external, subgroups, None, rng),
        "unusual": unusual,
        "unseen": unseen,
    }


def _description(cohorts: list[Cohort], plan: Plan, ranked: Any) -> dict[str, Any]:
    names = cohorts[0].X.columns
    shown = names[names.isin((names if ranked is None else ranked.index)[: describe.MOST_COLUMNS])]
    samples = [Sample.of(cohort) for cohort in cohorts]
    return {
        "cohorts": cohorts,
        "samples": samples,
        "roles": describe.column_roles(cohorts[0]),
        "follow_ups": [describe.follow_up(sample, plan) for sample in samples],
        "table_one": describe.table_one([cohort.X for cohort in cohorts], shown.tolist()),
        "missing": describe.missingness(cohorts[0].X),
        "n_shown": len(shown),
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sic.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.globals.update(figures=figures, judge_calibration=judge_calibration)
    environment.filters.update(
        patients=disclosure.count, percent=disclosure.percent, rounded=disclosure.rounded, number=_number
    )
    return environment.get_template("page.html")


def _number(value: float, style: str) -> str:
    """A number in a format such as `+.3f`, with a true minus sign; `%` means a percentage."""
    return (disclosure.percent(value) if style == "%" else format(value, style)).replace("-", "−")
