"""The examples in the README and the docs run, their links lead somewhere, and the catalogue is current."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import armtwist

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: Added to a command to keep it short.
BRIEF = {"audit": ["--time-limit", "1"], "reproduce": ["--trials", "20"]}
#: These need a cluster, or take minutes. The sweep tests run smaller versions of them.
NOT_RUN = re.compile(r"--scheduler|dask_jobqueue|benchmark-[12]")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    audit = armtwist.audit
    monkeypatch.setattr(armtwist, "audit", lambda *given, **named: audit(*given, **named, time_limit=1), raising=False)
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M):
        if language == "toml":
            Path("study.toml").write_text(code)
        elif language == "python" and not NOT_RUN.search(code):
            exec(code, {"__name__": __name__})
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                if line.startswith("armtwist ") and not NOT_RUN.search(line):
                    arguments = shlex.split(line, comments=True)[1:]
                    done = cli(*arguments, *BRIEF.get(arguments[0], []))
                    # An audit cut this short is inconclusive, and so meets no requirement.
                    assert done.returncode in ((0, 1) if "--require-budget" in line else (0,)), (line, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_examples_in_docstrings_give_what_they_show():
    source = ROOT / "src"
    files = [file for file in source.rglob("*.py") if ">>>" in file.read_text(encoding="utf-8")]
    outcomes = [
        doctest.testmod(import_module(".".join(file.relative_to(source).with_suffix("").parts))) for file in files
    ]
    assert sum(outcome.attempted for outcome in outcomes) > 0
    assert sum(outcome.failed for outcome in outcomes) == 0


def test_the_catalogue_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "docs" / "catalogue.py"], text=True)
    assert generated == (ROOT / "docs" / "catalogue.md").read_text(), "run make docs"
