"""Whole reports on simulated cohorts, read as a user would read them."""

import re
import shutil
import subprocess
from dataclasses import replace
from html import escape, unescape

import numpy as np
import pandas as pd
import pytest

from sic import make_outcome
from sic.cohort.cohort import ColumnNote
from sic.report import render_report
from sic.report.describe import table_one
from sic.report.effects import effects
from sic.report.plan import default_horizons, make_plan
from sic.report.sample import Sample
from sic.report.validation import Design, Models, cross_validate

HOSTILE = ["<script>alert(1)</script>", "_cost in $ or $\\x", '</svg><img src="x">', "年齢 {{ 1 }}"]
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def text(page, section=None):
    if section:
        page = re.search(f'<section id="{section}">(.*?)</section>', page, re.S)[1]
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)).split())


def number_after(words, content):
    return float(re.search(re.escape(words) + r" ([\d.]+)", content)[1])


@pytest.fixture(scope="module")
def plain(simulate):
    external = replace(simulate(500, seed=1, shift=0.8), source="elsewhere.csv")
    return render_report(simulate(800), horizons=[5, 40], external=external, subgroups=["sex", "age"])


@pytest.fixture(scope="module")
def hostile(simulate):
    """Competing risks, delayed entry and grouped folds, with markup wherever a user's text can go."""
    cohort = simulate(500, competing=True, delayed=True)
    X = cohort.X.replace({"stage": dict(zip(["I", "II", "III"], HOSTILE))})
    X = X.rename(columns=dict(zip(["age", "sodium", "stage", "smoker"], HOSTILE)))
    extras = pd.DataFrame({HOSTILE[0]: X[HOSTILE[2]], HOSTILE[2]: cohort.extras.centre})
    cohort = replace(cohort, X=X, extras=extras, source=HOSTILE[0], causes={1: HOSTILE[2], 2: HOSTILE[1]})
    return cohort, render_report(cohort, horizons=[6], subgroups=[HOSTILE[0]], group_by=HOSTILE[2], cause=2)


def test_the_verdict_comes_first_and_credits_sic_with_a_bend_that_cox_misses(plain):
    assert re.search("<h2>(.*?)</h2>", plain)[1] == "SIC predicts better than Cox here"
    assert "not a medical device" in text(plain)
    assert "Not causal" in text(plain, "effects")
    assert "No predictor on its own gave away" in text(plain, "leaks")


def test_cox_does_as_well_where_it_is_the_true_model(simulate):
    assert "Cox does as well here" in text(
        render_report(simulate(600, bend=0), horizons=[4], group_by="centre"), "verdict"
    )


def test_noise_is_not_credited_with_predicting(simulate):
    page = render_report(simulate(300, signal=0), horizons=[4], group_by="centre")
    assert "not shown to predict the outcome" in text(page, "verdict")


def test_a_horizon_beyond_follow_up_is_flagged_and_gets_no_figure(plain):
    assert "Risk by 40 years cannot be checked in simulated.csv: it lies beyond follow-up" in text(plain)
    assert "AUC at 5 years" in text(plain) and "AUC at 40 years" not in text(plain)


def test_an_external_cohort_at_higher_risk_shows_risks_too_low(plain):
    internal, external = text(plain, "verdict").split("External validation on elsewhere.csv")
    assert "too low on average" in external and "too low on average" not in internal


def test_importance_puts_the_true_predictors_above_noise(plain):
    shown = text(plain, "effects")
    assert min(number_after(name, shown) for name in ["age", "sodium", "stage"]) > 0.2
    assert number_after("sex", shown) < 0.1


@pytest.mark.parametrize("competing", [False, True])
def test_an_effect_curve_lies_in_its_band_and_stops_short_of_the_extremes(simulate, competing):
    cohort = simulate(300, competing=competing)
    models = Models(cohort.X, Sample.of(cohort), make_plan(cohort, [4], None), ())
    (age,) = effects(models, cohort.X, pd.Series({"age": 1}), 4)
    risk, low, high = age.risk
    assert ((low < risk) & (risk < high)).all() and risk[0] < risk[-1]
    assert age.values[[0, -1]].tolist() == pytest.approx(cohort.X.age.quantile([0.05, 0.95]).tolist())


def test_with_delayed_entry_risks_run_from_each_patients_entry(simulate):
    cohort, rows = simulate(400, delayed=True, signal=0), np.arange(400)
    design = Design([(rows[200:], rows[:200]), (rows[:200], rows[200:])], 2, 400)
    risks = cross_validate(cohort.X, Sample.of(cohort), make_plan(cohort, [6], None), design, (), list).risks
    for late in (False, True):
        chosen = (cohort.entry > 2.5) == late
        truth = np.mean(1 - np.exp(-0.09 * (6 - cohort.entry[chosen])))
        assert risks[:, chosen, 0].mean(axis=1) == pytest.approx(truth, abs=0.06)


def test_users_text_stays_text_in_tables_and_figures(hostile):
    page = hostile[1]
    assert "<script" not in page and "<img" not in page
    assert all(name in text(page) for name in HOSTILE)
    assert f">{escape(HOSTILE[1])}</text>" in page  # a legend could hide `_` or typeset `$`


def test_each_cause_is_scored_and_numbers_at_risk_respect_entry(hostile):
    cohort, page = hostile
    assert all(f"Integrated Brier score, “{name}”" in text(page) for name in cohort.causes.values())
    assert "Aalen–Johansen" in text(page, "validation") and "cause-specific Cox" in text(page, "methods")
    present = [((cohort.entry < time) & (time <= cohort.y["time"])).sum() for time in (2, 4, 6)]
    assert "All patients {} {} {}".format(*present) in text(page, "cohort")


def test_nothing_is_fetched_and_no_gap_shows_as_nan(plain, hostile):
    for page in (plain, hostile[1]):
        assert not re.search(r"""(src|href)="[^#]|url\([^#]|@import""", page.replace('src="x"&gt;', ""))
        assert not re.search(r"\b(nan|inf|None)\b", text(page))


def test_a_leak_opens_the_page_and_one_seed_gives_one_page(simulate):
    cohort = simulate(200)
    cohort = replace(cohort, X=cohort.X.assign(chapter=np.where(cohort.y["event"], "Circulatory", None)))
    cohort.columns.append(ColumnNote("status", False, "a likely leak: it repeats the event"))
    page = render_report(cohort, horizons=[4], group_by="centre")
    assert "status : left out of every model, as a likely leak" in text(page, "leaks")
    assert text(page, "verdict").startswith("Do not trust these results yet chapter is a likely leak")
    assert page == render_report(cohort, horizons=[4], group_by="centre")


def test_no_rare_value_or_extreme_reaches_the_page(simulate):
    cohort = simulate(200)
    X = cohort.X.copy()
    X.loc[0, ["age", "stage"]], X.loc[1:3, "albumin"] = [107.77, "Erdheim-Chester"], 38.0
    X["assay"] = np.where(np.arange(200) < 3, 4242.0, np.nan)
    cohort = replace(cohort, X=X, extras=cohort.extras.assign(stage=X.stage))
    shown = text(render_report(cohort, horizons=[4], subgroups=["stage"], group_by="centre"))
    assert not re.search(r"107\.[78]|Erdheim|4242", shown)
    assert "Other values <5" in shown


def test_the_few_events_of_a_subgroup_cannot_be_had_from_its_risk(simulate):
    cohort = simulate(200)
    event, late = cohort.y["event"], cohort.y["time"] > 4
    members = np.isin(np.arange(200), [*np.flatnonzero(event & ~late)[:2], *np.flatnonzero(late)[:23]])
    cohort = replace(cohort, extras=cohort.extras.assign(ward=np.where(members, "small", "large")))
    shown = text(render_report(cohort, horizons=[4], subgroups=["ward"], group_by="centre"))
    assert "small 25 <5 not estimable (fewer than 5 events)" in shown


def test_a_small_count_cannot_be_had_by_subtraction():
    X = pd.DataFrame({"three": ["a"] * 60 + ["b"] * 38 + ["c"] * 2, "two": ["no"] * 97 + ["yes"] * 3})
    values = [line.values[0] for line in table_one([X], ["three", "two"])]
    assert values == ["", "60 (60%)", "about 40", "<5", "", "all but <5", "<5"]


@pytest.mark.parametrize("n", [4, 18])
def test_a_tiny_cohort_is_described_but_not_scored(simulate, n):
    cohort = replace(simulate(n), y=make_outcome(np.arange(n), np.arange(n) % 2 == 0))
    page = render_report(cohort, horizons=[2])
    assert "too small to validate" in text(page, "verdict") and "Concordance" not in text(page)


def test_a_fold_without_events_is_left_out_with_its_reason(simulate):
    cohort = simulate(200)
    cohort = replace(
        cohort, extras=pd.DataFrame({"ward": np.where(cohort.y["event"], 0, np.arange(200) % 2 + 1)})
    )
    shown = text(render_report(cohort, horizons=[4], group_by="ward"))
    assert "1 of 3 folds could not be fitted" in shown and "Not estimable" in shown
    assert not re.search(r"\bnan\b", shown)


def test_a_held_out_prediction_never_sees_its_own_outcome(simulate):
    cohort, rows = simulate(200, competing=True), np.arange(200)
    design = Design([(rows[100:], rows[:100]), (rows[:100], rows[100:])], 2, 200)
    plan = make_plan(replace(cohort, causes={**cohort.causes, 3: "rare"}), [4], None)
    changed = cohort.y.copy()
    changed[:100] = changed[:100][::-1]
    changed["event"][0] = 3  # a cause that one training part lacks
    first, second = (cross_validate(cohort.X, Sample(y), plan, design, (), list) for y in (cohort.y, changed))
    assert np.array_equal(first.risks[:, :100], second.risks[:, :100]) and not second.failures
    assert not np.allclose(first.risks[:2, 100:], second.risks[:2, 100:], atol=0.02)


@pytest.mark.parametrize(
    ("unit", "scale", "expected"),
    [("years", 1, [1, 2, 5]), ("days", 365, [365, 730, 1825]), (None, 1e-3, [0.001, 0.002, 0.005])],
)
def test_default_horizons_are_round(simulate, unit, scale, expected):
    y = simulate(2000).y
    assert default_horizons(Sample(make_outcome(y["time"] * scale, y["event"])), 1, unit) == expected


def test_events_seen_only_at_visits_are_checked_at_those_visits(simulate):
    y = simulate(300).y
    visits = Sample(make_outcome(np.where(y["time"] > 2, 60, 12), y["event"]))
    assert default_horizons(visits, 1, None) == [12, 60]


def test_mistakes_are_refused_by_name(simulate):
    cohort = simulate(100)
    for options, message in [
        ({"horizons": [-1, 2]}, "after 0, not -1"),
        ({"horizons": range(1, 20)}, "at most 12 horizons"),
        ({"subgroups": ["ward"]}, "no column 'ward'"),
        ({"group_by": "ward"}, "no column 'ward'"),
        ({"cause": "stroke"}, "no cause 'stroke'. Its causes are 'death'"),
        ({"unshrunk": ["ward"]}, "ward"),
        ({"seed": -1}, "seed"),
        ({"external": replace(cohort, X=cohort.X.drop(columns="age"))}, "lacks columns .*'age'"),
        ({"external": replace(cohort, unit="days")}, "in years .* but in days"),
        ({"external": simulate(100, competing=True)}, "causes .* are not those"),
    ]:
        with pytest.raises(ValueError, match=message):
            render_report(cohort, **options)


# Runs in a wrapper page, since the report itself allows no script.
MEASURE = """<iframe src="report.html" style="width: WIDTHpx; border: 0" onload="
const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
const cut = all('svg text').filter(label => {
  const box = label.getBoundingClientRect(), frame = label.closest('svg').getBoundingClientRect();
  return box.left < frame.left - 2 || box.right > frame.right + 2 || box.bottom > frame.bottom + 2;
});
const root = page.documentElement;
const charts = all('svg').filter(svg => svg.getBoundingClientRect().height > 100);
document.title = `charts=${charts.length} cut=${cut.length} injected=${all('script, img').length}`
  + ` overflow=${root.scrollWidth - root.clientWidth}`;"></iframe>"""


@pytest.mark.skipif(BROWSER is None, reason="neither Chromium nor Chrome is installed")
@pytest.mark.parametrize("width", [400, 1000])
def test_a_browser_draws_every_chart_whole_and_prints_the_page(hostile, tmp_path, width):
    (tmp_path / "report.html").write_text(hostile[1], encoding="utf-8")
    (tmp_path / "measure.html").write_text(MEASURE.replace("WIDTH", str(width)))

    def browse(*arguments):
        # The sandbox cannot start in most containers, and the only pages opened are these two.
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
        return subprocess.run(
            [BROWSER, *flags, *arguments], capture_output=True, check=True, timeout=120
        ).stdout

    seen = browse("--dump-dom", (tmp_path / "measure.html").as_uri()).decode()
    assert f"<title>charts={hostile[1].count('<svg')} cut=0 injected=0 overflow=0</title>" in seen
    if width == 1000:
        browse(f"--print-to-pdf={tmp_path / 'report.pdf'}", (tmp_path / "report.html").as_uri())
        assert 4 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "report.pdf").read_bytes())) <= 10
