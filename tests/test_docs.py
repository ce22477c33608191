"""The manual's examples run as written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def code_blocks(page, languages):
    return re.findall(rf"```(?:{languages})\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_python_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = "\n".join(code_blocks("docs/api.md", "python"))
    assert script.count("assert") > 5  # the examples check their own claims
    exec(script, {})


def test_a_prior_and_a_head_are_added_with_a_module_and_a_yaml_each(tmp_path):
    for package in ("sic", "conf", "experiments"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for block in code_blocks("docs/pretraining.md", "python|yaml"):
        (tmp_path / block.partition("\n")[0].removeprefix("# ")).write_text(block)
    command = "experiments.pretrain prior=cure head=likelihood budget=smoke export=mine.pt"
    subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    assert b"LikelihoodHead" in (tmp_path / "mine.pt").read_bytes()


def test_links_between_pages_resolve():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "results/README.md"]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
