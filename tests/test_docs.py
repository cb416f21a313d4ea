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
from armtwist._cli import app

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "examples" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
#: Added to a command to keep it short.
BRIEF = {"audit": ["--time-limit", "1"], "search": ["--time-limit", "2"], "reproduce": ["--trials", "20"]}
#: These need a cluster, or take minutes. The sweep tests run smaller versions of them.
NOT_RUN = re.compile(r"--scheduler|dask_jobqueue|benchmark-[12]")


def within(study, seconds):
    return lambda *given, **named: study(*given, **named | {"time_limit": seconds})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run(page, capfd, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for name, seconds in (("audit", 1), ("search", 2)):
        monkeypatch.setitem(vars(armtwist), name, within(getattr(armtwist, name), seconds))
    names = {"__name__": __name__}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M):
        if language == "toml":
            Path("study.toml").write_text(code)
        elif language == "python" and not NOT_RUN.search(code):
            exec(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                if line.startswith("armtwist ") and not NOT_RUN.search(line):
                    command, _, saved_as = line.partition(" > ")
                    arguments = shlex.split(command, comments=True)[1:]
                    capfd.readouterr()
                    status = app([*arguments, *BRIEF.get(arguments[0], [])], standalone_mode=False) or 0
                    printed = capfd.readouterr()
                    # An audit cut this short is inconclusive, and so meets no requirement.
                    assert status in ((0, 1) if re.search("--require|--baseline", line) else (0,)), (line, printed.err)
                    if saved_as:
                        Path(saved_as.split()[0]).write_text(printed.out)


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
