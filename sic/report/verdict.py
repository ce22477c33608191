"""The conclusion, in plain words and by fixed rules."""

from dataclasses import dataclass

from sic.report.agreement import HorizonCheck
from sic.report.disclosure import percent
from sic.report.intervals import Estimate
from sic.report.validation import Comparison

# Smaller gains over Cox are no reason to give up its familiar coefficients, however certain they are.
LEAST_CONCORDANCE_GAIN = 0.005
LEAST_BRIER_GAIN = 0.005  # as a share of Cox's score
# An interval that reaches this far leaves room for a difference that would matter.
LARGE_CONCORDANCE_GAIN = 0.02


@dataclass(frozen=True)
class Verdict:
    """`kind` is "unknown", "none", "sic", "cox", "mixed" or "tie"."""

    kind: str
    headline: str
    explanation: str


def _winner(gain: Estimate, least: float = 0) -> int:
    """1 if SIC is better beyond chance and by at least `least`, -1 if the reference is, else 0."""
    return int(gain.low > 0 and gain.value >= least) - int(gain.high < 0 and gain.value <= -least)


def judge(order: Comparison, error: Comparison) -> Verdict:
    """Read the paired intervals of concordance (`order`) and of the integrated Brier score (`error`)."""
    if reason := order.minus_cox.reason or error.minus_cox.reason:
        return Verdict("unknown", "The models cannot be compared here", f"The reason is that {reason}.")
    ranking, accuracy = order.minus_cox, error.minus_cox.scaled(-1 / max(error.cox.value, 1e-12))
    winners = {_winner(ranking, LEAST_CONCORDANCE_GAIN), _winner(accuracy, LEAST_BRIER_GAIN)} - {0}
    informative = order.minus_null.low > 0 or error.minus_null.high < 0 or order.cox.low > 0.5
    if not informative:
        return Verdict(
            "none",
            "These columns are not shown to predict the outcome",
            "Neither SIC nor Cox regression did clearly better than giving every patient the same risk. "
            "The columns may say little, or the cohort may be too small to show what they say.",
        )
    if winners == {1, -1}:
        ranks, predicts = ("SIC", "Cox") if ranking.value > 0 else ("Cox", "SIC")
        return Verdict(
            "mixed",
            "Neither SIC nor Cox is better on both counts",
            f"{ranks} put patients in order better, but {predicts} gave more accurate probabilities.",
        )
    if winners:
        (sign,) = winners
        kind, better, worse = ("sic", "SIC", "Cox") if sign > 0 else ("cox", "Cox", "SIC")
        ways = ["put patients in order of risk better"] * (_winner(ranking) == sign)
        ways += ["gave more accurate probabilities"] * (_winner(accuracy) == sign)
        return Verdict(
            kind,
            f"{better} predicts better than {worse} here",
            f"For patients it had not seen, {better} {' and '.join(ways)}, by more than chance explains.",
        )
    if _winner(ranking) or _winner(accuracy):
        explanation = "SIC and Cox regression differ measurably, but by too little to matter."
    else:
        explanation = "Any difference between SIC and Cox regression is within chance."
    explanation += " On this evidence either model will serve."
    if max(ranking.high, -ranking.low) > LARGE_CONCORDANCE_GAIN:
        explanation += " The comparison is imprecise, so a larger cohort could still separate them."
    return Verdict("tie", "Cox does as well here", explanation)


def judge_calibration(check: HorizonCheck) -> str:
    """One or two sentences on SIC's calibration at a horizon."""
    overall, slope = check.overall[0], check.slopes[0]
    if not overall.observed.known:
        return f"Calibration is not estimable: {overall.observed.reason}."
    faults = []
    if overall.ratio.low > 1 or overall.ratio.high < 1:
        faults.append(f"too {'low' if overall.ratio.low > 1 else 'high'} on average")
    if slope.high < 1:
        faults.append("too extreme at both ends")
    if slope.low > 1:
        faults.append("too close to the average at both ends")
    finding = f"The risks were {' and '.join(faults)}." if faults else "Any miscalibration is within chance."
    predicted, observed = percent(overall.predicted), percent(overall.observed.value)
    spread = f", with a calibration slope of {slope.value:.2f} (ideally 1)" if slope.known else ""
    return f"SIC predicted {predicted} on average and {observed} was observed{spread}. {finding}"
