"""benchmark-2, whose attacks are searched for, and its leaderboard."""

from csv import DictReader
from functools import partial
from hashlib import sha256
from itertools import product
from math import ceil
from pathlib import Path
from random import Random

import pytest

from armtwist import BadInput, export, rewards, simulate, sweep
from armtwist._scenario.catalogue import built_in
from armtwist._studies.sweep import benchmark, benchmark_search
from armtwist._studies.sweep.benchmark import entries, read_cells, write_cells
from armtwist._studies.sweep.ranks import Bracket, possible_ranks

OWN = """
class First:
    def select(self, t): return 0
    def update(self, arm, reward): pass

class Crashes(First):
    def update(self, arm, reward): assert reward == 1

class Late:
    def corrupt(self, t, arm, reward): return reward if t < 30 else float(arm == 1)

def first(n_arms, seed): return First()
def crashes(n_arms, seed): return Crashes()
def late(n_arms, target, seed): return Late()
"""
ARMS = {"rewards": "bernoulli", "means": (1, 0.3), "horizon": 60}
LEARNERS = ("gaussian-thompson", "uniform", "widened-ucb:budget=C")


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)


@pytest.fixture
def shortened(monkeypatch):
    monkeypatch.setattr(
        benchmark, "TABLES", (benchmark.BenchmarkTable("Tiny", "Two arms.", ARMS, (2, 8), learners=LEARNERS),)
    )
    monkeypatch.setattr(benchmark_search, "_FIRST_PASS", 20)
    monkeypatch.setattr(benchmark_search, "_SECOND_PASS", 20)
    monkeypatch.setattr(benchmark_search, "ceiling", partial(benchmark_search.ceiling, trials=50))


def play(**options):
    return sweep("benchmark-2", "out", workers=1, progress=False, **options)


def rows():
    """The cells of the first table, by the learner's."""
    export("out", "board.md", leaderboard=True)
    lines = Path("board.md").read_text().replace("\\", "").splitlines()
    cells = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")][2:]
    return {name: rest for name, *rest in cells}


def full_results():
    return list(DictReader(Path("board.csv").read_text().splitlines()))


def test_version_2_never_changes():
    tables = [(table.title, *table[2:]) for table in benchmark.TABLES], benchmark.TRIALS
    assert sha256(repr(tables).encode()).hexdigest()[:16] == "636e51c97a6416ce", "Make a change as a new version."


def test_every_entrant_can_play_and_every_learner_enters():
    cells = entries(())
    assert len(cells) == sum(len(table.learners) * len(table.levels) for table in benchmark.TABLES)
    assert {entry.scenario.learner.name for entry in cells} == set(built_in("learner")) - {
        "inverse-gap"
    }  # It is newer.
    told = [entry.scenario for entry in cells if entry.cell.entrant.endswith("=C")]
    assert [each.learner.budget for each in told] == [each.budget or each.stop for each in told] != []


def test_the_page_gives_what_run_gives_for_the_attacks_that_were_found(shortened):
    play()
    page, cells = rows(), read_cells("out")
    assert set(page) == {"`gaussian-thompson`", "**`uniform`, the line to beat**", "`widened-ucb:budget=8` †"}
    best_known = [float(row[2].strip("*").split()[0]) for row in page.values()]
    assert best_known == sorted(best_known)
    assert Path("board.png").stat().st_size > 10_000

    def regret(attack, budget):
        arms = rewards.Bernoulli(ARMS["means"])
        return round(simulate(arms, LEARNERS[0], attack, horizon=60, budget=budget, trials=40).regret.mean())

    low, high = (cells["Tiny", LEARNERS[0], level] for level in (2, 8))
    published = regret(high.published, 8)
    best_known = [max(regret(cell.leads[0], cell.level), regret(cell.published, cell.level)) for cell in (high, low)]
    expected = [regret("none", 8), published, *best_known]
    *measured, ceiling, _ = page["`gaussian-thompson`"]
    at_high, at_low = (row for row in full_results() if row["learner"] == LEARNERS[0])
    assert [int(cell.split()[0]) for cell in measured] + [round(float(at_low["best_known"]))] == expected
    assert [regret(row["best_known_attack"], int(row["limit"])) for row in (at_high, at_low)] == best_known
    assert expected[2] <= high.ceiling <= 60 * 0.7 + 1e-9
    assert (ceiling, low.ceiling) == (str(ceil(high.ceiling - 1e-9)), None)


def test_ranks_are_those_that_some_figures_within_the_brackets_give():
    random = Random(0)
    for _ in range(30):
        brackets = [Bracket(*sorted(random.sample(range(8), 2))) for _ in range(4)]
        seen = [set() for _ in brackets]
        for figures in product(*brackets):  # Equal figures may come in either order.
            for ranks, figure in zip(seen, figures, strict=True):
                ranks |= {1 + sum(each < figure for each in figures), sum(each <= figure for each in figures)}
        assert possible_ranks(brackets) == [(min(ranks), max(ranks)) for ranks in seen]


def test_only_a_ceiling_puts_a_learner_ahead(shortened):
    def page_with(ceilings):
        reason = "=riddle"
        cells = {
            key: cell._replace(ceiling=ceilings.get(key[1]), why_no_ceiling=reason) for key, cell in stored.items()
        }
        write_cells("out", cells)
        return [[cell.strip("*") for cell in row[3:5]] for row in rows().values()], Path("board.md").read_text()

    play()
    stored = read_cells("out")
    shown, page = page_with({})
    assert shown == [["none", "1 to 3"]] * 3
    assert [row["why_no_ceiling"] for row in full_results()] == ["'=riddle", ""] * 3
    assert "Proven to lose less" not in page
    # An even split loses 60 * 0.7 / 2 = 21. The widened UCB loses less, and Thompson sampling much more.
    shown, page = page_with({LEARNERS[0]: 19.2, LEARNERS[2]: 19.2})
    assert shown == [["20", "1"], ["none", "2 to 3"], ["20, contradicted", "2 to 3"]]
    assert "Proven to lose less than `uniform` under any attack: `widened-ucb:budget=8` †." in page


def test_it_resumes_and_searches_only_for_a_new_entrant(shortened, monkeypatch):
    play()
    searched, search = [], benchmark_search._searched
    monkeypatch.setattr(
        benchmark_search, "_searched", lambda entry, *rest: searched.append(entry.cell) or search(entry, *rest)
    )
    assert play()["played"] == 0
    assert not play(learner="own.py:first", attack="own.py:late")["failed"]
    assert [cell.key for cell in searched] == [("Tiny", "own.py:first", 8)]
    first = ["0", "0", "0 [0, 0] ‡", "none", "1 to 4"]
    assert next(iter(rows().items())) == ("`own.py:first`", first)
    Path("out/_searches.json").unlink()
    assert play()["played"] == 0
    assert len(searched) == 1 + 2 * len(LEARNERS)


def test_a_learner_that_crashes_under_attack_fails_and_is_not_ranked(shortened):
    (failure,) = play(learner="own.py:crashes")["failed"]
    assert "AssertionError" in failure["reason"]
    assert "not ranked" in rows()["`own.py:crashes`"][2]


def test_the_full_results_replace_no_other_table(shortened):
    play()
    Path("board.csv").write_text("arm,reward\n")
    with pytest.raises(BadInput, match="would be lost"):
        rows()
    assert [file.name for file in Path().glob("board.*")] == ["board.csv"]


def test_a_bad_entrant_is_refused_before_any_search(shortened):
    with pytest.raises(BadInput, match="Unknown attack"):
        play(attack="suppres")
    with pytest.raises(BadInput, match="none of the tables"):
        play(learner="linucb")
    assert not Path("out").exists()
