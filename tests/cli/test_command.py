import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sic.cli.parser import QUICK_START

OUTCOME = "--time years --event died"
PREDICT = f"predict cohort.csv new.csv {OUTCOME} --at 5"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        (f"predict cohort.csv new.csv {OUTCOME}", "--at"),
        ("predict cohort.csv new.csv --at 5", "--time COL --event COL"),
        (f"predict absent.csv new.csv {OUTCOME} --at 5", "absent.csv: No such file"),
        (f"predict cohort.csv . {OUTCOME} --at 5", "directory"),
        ("predict cohort.csv new.csv --start a --end b --event died --at 5", "Dates need --unit"),
        ("predict cohort.csv new.csv --time yeras --event died --at 5", "Did you mean 'years'"),
        (f"{PREDICT} -1", "'-1' is not a time"),
        (f"{PREDICT} 1,5", "'1,5' is not a time"),
        (f"{PREDICT} --interval 95", "between 0 and 1"),
        (f"{PREDICT} --competing 2", "needs --event-value"),
        (f"{PREDICT} --unshrunk years", "not a predictor"),
        (f"{PREDICT} --id nhs", "no column 'nhs'"),
        (f"{PREDICT} --encoding klingon", "not an encoding"),
        (f"{PREDICT} -o risks.xlsx", "cannot end in .xlsx"),
        (f"{PREDICT} --date-format dd/mm/yyyy", "such as %d/%m/%Y"),
        (f"{PREDICT} -o .", "is a folder"),
        (f"{PREDICT} -o new.csv/risks.csv", "cannot be written"),
        (f"fit cohort.csv {OUTCOME} --id nhs -o model.sic", "no column 'nhs'"),
        (f"report cohort.csv {OUTCOME} --seed 1.5 -o r.html", "not a whole number"),
        (f"report cohort.csv {OUTCOME} --group-by albumin -o r.html", "'albumin' is missing in rows"),
    ],
)
def test_a_mistake_gives_one_message_and_no_output(run, line, message):
    assert message in run(line).refusal
    assert sorted(path.name for path in Path().iterdir()) == ["cohort.csv", "new.csv"]


@pytest.mark.parametrize(
    "line",
    [
        f"{PREDICT} -o ./new.csv",
        f"{PREDICT} -o link",
        f"fit cohort.csv {OUTCOME} -o link",
        f"report cohort.csv {OUTCOME} --external new.csv -o new.csv",
    ],
)
def test_an_input_is_never_overwritten(run, line):
    Path("link").symlink_to("cohort.csv")
    assert "is an input" in run(line).refusal


def test_an_earlier_output_survives_a_failure_and_is_replaced_by_a_success(run, cohort):
    Path("risks.csv").touch()
    run(f"{PREDICT} 1 --id id --explain -o risks.csv")
    earlier = Path("risks.csv").read_text()
    assert "no events" in run(f"{PREDICT} -o risks.csv", cohort=cohort.assign(died=0)).refusal
    assert Path("risks.csv").read_text() == earlier != ""
    assert run(f"{PREDICT} -o risks.csv").out == ""
    assert Path("risks.csv").read_text() == run(PREDICT).out


@pytest.mark.parametrize(
    ("line", "name"),
    [(PREDICT, "a.csv"), (f"fit cohort.csv {OUTCOME}", "a.sic"), (f"report cohort.csv {OUTCOME}", "a.html")],
)
def test_only_the_commands_own_earlier_output_is_replaced(run, cohort, line, name):
    Path(name).write_text("id,age\n1,60\n")
    assert "not an earlier output" in run(f"{line} -o {name}").refusal
    assert Path(name).read_text() == "id,age\n1,60\n"
    Path(name).unlink()
    assert [run(f"{line} -o {name}", cohort=cohort[:12]).status for _ in range(2)] == [0, 0]


def test_the_quick_start_predicts_and_the_example_never_overwrites(run):
    example, predict, _ = re.findall(r"^  sic (.*)", QUICK_START, re.MULTILINE)
    assert "simulated" in run(example).err
    assert len(run(predict).table) == 5
    Path("simulated_new_patients.csv").write_text("mine")
    assert "exists" in run(example).refusal
    assert Path("simulated_new_patients.csv").read_text() == "mine"


def test_the_report_has_the_external_cohort_the_subgroups_and_the_leak(run, cohort):
    leaky = cohort.assign(
        chapter=np.where(cohort.died, "heart", ""), ward=np.resize(list("abcde"), len(cohort))
    )
    result = run(
        f"report cohort.csv {OUTCOME} --at 3 --external other.csv --subgroups sex --group-by ward -o r.html",
        cohort=leaky,
        other=cohort[:80],
    )
    assert result.status == 0, result.err
    page = Path("r.html").read_text(encoding="utf-8")
    assert "other.csv" in page and "ward" in page and "SIM0001" not in page
    assert "values missing" in result.err and "values missing" not in page  # Table 1 hides small counts
    assert re.search(r"likely leak.{0,100}chapter", page, re.DOTALL)


def test_the_report_keeps_a_patients_rows_in_one_fold(run, cohort):
    repeated = cohort.assign(id=[f"P{row % 6}" for row in range(len(cohort))])
    assert run(f"report cohort.csv {OUTCOME} --at 3 --columns age -o r.html", cohort=repeated).status == 0
    assert "Each of the 6 groups of <b>id</b> was held out" in Path("r.html").read_text(encoding="utf-8")


def test_many_numeric_codes_can_be_categories(run, cohort):
    coded = cohort.assign(code=cohort.index % 25, site_id=cohort.index % 22, ward=cohort.index % 3 // 2)
    options = f"{OUTCOME} --at 3 --categorical code"
    for line in (
        f"predict cohort.csv cohort.csv {options}",
        f"report cohort.csv {options} --group-by ward -o r",
    ):
        result = run(line, cohort=coded)
        assert result.status == 0 and "code (25 levels), site_id (22 levels)" in result.err
    assert "could not be fitted" not in Path("r").read_text(encoding="utf-8")


def test_a_new_process_predicts_from_a_saved_model_offline_and_with_few_imports(run):
    script = (
        "import sys; from sic.cli import build_parser, main\n"
        "sys.addaudithook(lambda event, _: event == 'socket.connect' and sys.exit('used the network'))\n"
        "build_parser().format_help()\n"
        "assert not {'numpy', 'pandas', 'torch'} & set(sys.modules)\n"
        "assert main(['predict', 'model.sic', 'new.csv', '--at', '5']) == 0\n"
        "assert not {'hydra', 'lifelines', 'matplotlib', 'sksurv', 'tabicl'} & set(sys.modules)"
    )
    run(f"fit cohort.csv {OUTCOME} -o model.sic")
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert process.stdout == run(PREDICT).out
