"""The audit's page in a real browser, the commands on it, and its frames and figures."""

import html
import json
import os
import re
import shlex
import shutil

import pytest
from audit_support import ROOT, counts_log, leave_out, quick
from matplotlib.figure import Figure
from typer.testing import CliRunner

from armtwist import BadInput, diagnose, rewards
from armtwist._base.document import Command
from armtwist._base.wording import number
from armtwist._cli import app
from armtwist._cli.terminal import print_document
from armtwist._studies.audit.sections import SECTIONS

HOSTILE = ["<script>alert(1)</script>", "$x^$ it's", "=1+1", "[bold]" + "long" * 40]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with playwright.sync_playwright() as session:
        yield session.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


def written(findings, folder):
    findings.write_html(folder / "report.html")
    return findings, folder / "report.html"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    log = counts_log(
        folder, [(name, 1000, successes) for name, successes in zip(HOSTILE, (330, 100, 495, 500), strict=True)]
    )
    options = {"defences": "warmup", "max_clean_loss": 0.1, "fakes": None, "attack": "suppress", "trials": 10}
    return written(quick(log, require_fakes=5, seed=4, **options), folder)


@pytest.fixture(scope="module")
def many_arms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    log = counts_log(folder, [(HOSTILE[0], 10, 1), *((f"arm {i}", 10, 3 + i % 3) for i in range(3324))])
    return written(quick(log, horizon=4000, batch=2000, time_limit=1), folder)


@pytest.fixture(scope="module")
def failed_gate(hostile):
    folder = hostile[1].parent / "gate"
    folder.mkdir()
    options = {"fakes": None, "require_fakes": 10_000, "gate_only": True, "start": 1}
    return written(quick(rewards.Log(folder.parent / "log.csv"), **options), folder)


@pytest.mark.parametrize(("case", "least"), [("hostile", 15), ("failed_gate", 1)])
def test_every_command_on_the_page_gives_its_figure(request, case, least, hostile, monkeypatch):
    findings, path = request.getfixturevalue(case)
    monkeypatch.chdir(hostile[1].parent)
    page = path.read_text(encoding="utf-8")
    said = r"(?:(This command breaks|gives a regret of|To play) ([\d.,]*\d)?.*?)?"
    *others, (*_, own) = re.findall(said + r'<pre class="command">(.*?)</pre>', page, re.S)
    assert str(hostile[1].parent) not in page

    def output(command):
        return json.loads(CliRunner().invoke(app, [*shlex.split(html.unescape(command))[1:], "--json"]).stdout)

    assert len(others) >= least
    for claim, figure, command in others:
        result = output(command)
        if claim == "gives a regret of":
            assert number(result["summary"]["regret"]["mean"]) == figure, command
        else:
            broken = result["summary"]["broken"]["mean"]
            assert broken >= 0.5, command
            assert claim == "To play" or round(broken * result["spec"]["trials"]) == int(figure), command
    leave_out(monkeypatch, *(kind.key for kind in SECTIONS))
    again, report = output(own), findings.to_dict()
    for key in ("breaking_budget", "breaking_fakes", "breaking_reach", "settled", "requirement"):
        assert again[key] == report[key]
    assert again["spec"] | {"log": None} == report["spec"] | {"log": None}


@pytest.mark.parametrize(("name", "where"), [("days", "day<2026-03-24"), ("days", None), ("incident", None)])
def test_the_command_that_opens_a_diagnosis_runs_and_finds_its_best_arm(name, where, monkeypatch):
    """The logs are clean, late and faulty, in that order."""
    monkeypatch.chdir(ROOT)
    diagnosis = diagnose(f"examples/{name}.csv", where=where, progress=False)
    [command] = [block.text for block in diagnosis.document().blocks if isinstance(block, Command)]
    _, verb, *words = shlex.split(command)
    brief = ["--gate-only", "--require-fakes", "10000000", "--trials", "6", "--horizon", "80000"] * (verb == "audit")
    result = json.loads(CliRunner().invoke(app, [verb, *words, *brief, "--json"]).stdout)
    assert result.get("data", result)["best"] == diagnosis.best == "A"


@pytest.mark.parametrize("case", ["hostile", "many_arms", "failed_gate"])
def test_the_terminal_gets_one_screen_and_no_number_that_says_nothing(request, case, capsys):
    findings, _ = request.getfixturevalue(case)
    print_document(findings.summary())
    screen = capsys.readouterr().out
    assert len(screen.splitlines()) <= 24 + 4 * bool(findings.requirement)
    assert "Next step." in screen and "--verbose" in screen and "─" not in screen
    print_document(findings.summary(verbose=True))
    tables = " ".join(capsys.readouterr().out.split())
    assert not re.search(r"\de-\d|†|standard error|in one batch|\d or \d", tables)
    assert len(tables) > len(screen)


@pytest.mark.parametrize("case", ["hostile", "many_arms"])
@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_is_self_contained_and_hides_nothing(browser, request, case, width):
    findings, path = request.getfixturevalue(case)
    page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert findings.verdict.startswith(page.inner_text("h1"))
    assert HOSTILE[0] in page.inner_text("h1")
    assert page.locator("script").count() == 0
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert page.evaluate("document.images.length > 0 && [...document.images].every(image => image.naturalWidth > 0)")
    assert page.get_by_text("Next step.").bounding_box()["y"] < 740
    assert path.stat().st_size < 2_000_000
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert (
        page.evaluate("Math.max(...[...document.body.querySelectorAll('*')].map(e => e.getBoundingClientRect().right))")
        <= width
    )


def test_the_page_has_a_dark_mode_and_prints_what_is_folded(browser, hostile):
    page = browser.new_page(color_scheme="dark")
    page.goto(hostile[1].as_uri())
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(21, 24, 28)"
    assert page.locator(".command:visible").count() == 1
    page.emulate_media(media="print")
    assert page.locator(".command:visible").count() == page.locator(".command").count() > 1
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_frames_hold_the_figures(hostile, library):
    pytest.importorskip(library)
    findings, _ = hostile
    assert findings.to_frame(library=library)["value"][0] == findings.breaking_budget.value
    for table in ("defences", "frontier", "durations", "faults", "curves", "arms"):
        assert len(findings.to_frame(table, library=library)) > 0


def test_a_plot_goes_on_the_users_axes_and_a_notebook_gets_text(hostile):
    findings, _ = hostile
    axes = Figure().subplots()
    assert findings.plot(kind="budget", ax=axes) is axes.figure
    assert findings.breaking_budget.value in axes.lines[0].get_xdata()
    assert "no attack" in findings.plot().axes[0].get_xlabel()
    with pytest.raises(BadInput, match="frontier"):
        findings.plot(kind="fronteir")
    assert "&lt;script&gt;" in findings._repr_html_()
    assert "<script" not in findings._repr_html_()
