"""The validation report: one self-contained HTML page about a cohort. `docs/report.md` describes it."""

from sic.report.page import render_report

__all__ = ["render_report"]
