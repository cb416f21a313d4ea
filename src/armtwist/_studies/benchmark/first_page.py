"""The leaderboard of benchmark-1, which tries a fixed list of attacks."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.errors import BadInput
from ..._base.intervals import Estimate, mean_of
from ..._base.wording import number
from ..sweep.grid.study import Study
from ..sweep.report.summary import Trials, trials_of
from ..sweep.store.reader import PLAYERS, Results, Row
from ..sweep.store.schema import OPTION_COLUMNS
from .first import CHOOSING_TRIALS, NAME, THREAT_MODELS, ThreatModel
from .markdown import code, codes, interval, paragraphs, table

_SETTING = [name for name in OPTION_COLUMNS if name not in (*PLAYERS, "engine")]
_REPORTED = ("regret", "cost", "target_share")
_HEADER = ("Learner", "Clean regret", "Regret under the worst tried", "Worst tried", "Its cost", "Target's share")
_INTRODUCTION = f"""\
# Leaderboard

Twelve learners under four threat models, from version 1 of the standard benchmark. Lower regret is better.

**These figures are not worst cases.** Version 1 tries a fixed list of attacks, and a search beats some of its figures
tenfold. To judge how robust a learner is, use `benchmark-2` or `armtwist search`.

```sh
armtwist sweep {NAME} --out results/{NAME}
armtwist export results/{NAME} --leaderboard --out leaderboard-1.md
```

The second command writes this page. To enter a learner or an attack of your own, add `--learner file.py:make` or
`--attack file.py:make` to the first. See [Sweeps](sweeps.md#the-standard-benchmark).

For each learner, the worst attack is the one with the highest mean regret on the first {CHOOSING_TRIALS} trials.
All figures are means over the other trials, with 95% intervals. Ranks whose intervals overlap may be chance.

The worst attack is only the worst that was tried, on one instance at one horizon: a stronger one may exist. A learner
that explores much loses little to an attack, and pays for that in clean regret, so read both columns. With its default
`lam`, `barbar` still picks uniformly at this horizon. With `lam=100` it learns sooner, and has no guarantee.
"""


class _Standing(NamedTuple):
    regret: float
    cells: tuple[str, ...]


def first_page(results: Results) -> str:
    return "\n".join([_INTRODUCTION, *(_section(results, model) for model in THREAT_MODELS)])


def _section(results: Results, model: ThreatModel) -> str:
    study = Study(model.grids(), Path())
    jobs = [study.point(options) for options in study.combinations()]
    setting, trials = jobs[0].columns, jobs[0].scenario.trials
    entrants: dict[tuple[str, str], dict[str, Trials]] = {(j.columns["learner"], j.columns["guard"]): {} for j in jobs}
    attacks = list(dict.fromkeys(job.columns["attack"] for job in jobs))

    def belongs(row: Row) -> bool:
        may_enter = model.sees_pull or row["attack"] in attacks
        return may_enter and all(row.get(name) == setting[name] for name in _SETTING)

    rows = [row for row in results.scenarios if belongs(row)]
    if not rows:
        raise BadInput(
            f"{results.folder.path} holds no results of the threat model {model.name}. "
            f"Run `armtwist sweep {NAME}` into it first, to its end."
        )
    # What failed has no rows, but must not drop out: a learner would look the better for it.
    entered = [*rows, *filter(belongs, results.folder.status.failed.values())]
    added = sorted({row["attack"] for row in entered} - set(attacks))
    entrants = defaultdict(dict, {**entrants, **{(row["learner"], row["guard"]): {} for row in entered}})
    for row, stored in trials_of(results, rows):
        if (wanted := stored["trial"] < trials).sum() == trials:
            entrants[row["learner"], row["guard"]][row["attack"]] = {n: column[wanted] for n, column in stored.items()}

    standings = sorted(_standing(*entrant, played, [*attacks, *added]) for entrant, played in entrants.items())
    tried = f"Tried: {codes(attack for attack in attacks if attack != 'none')}."
    if added:
        tried += f" **This is not the standard suite**, as it also has {codes(added)}."
    rules = ("---", "--:", "--:", "---", "--:", "--:")
    text = paragraphs(f"## {model.title}", model.description, _setting_in_words(setting, trials), tried)
    return text + table([_HEADER, rules, *(standing.cells for standing in standings)])


def _standing(learner: str, guard: str, played: dict[str, Trials], attacks: Sequence[str]) -> _Standing:
    name = code(learner) + ("" if guard == "none" else f" + {code(guard)}")
    if lacking := [attack for attack in attacks if attack not in played or played[attack]["diverged"].any()]:
        return _Standing(inf, (name, "n/a", "n/a", f"not ranked: no whole result under {codes(lacking)}", "", ""))

    def reported(attack: str) -> dict[str, Estimate]:
        return {name: mean_of(played[attack][name][CHOOSING_TRIALS:], least=0) for name in _REPORTED}

    hostile = [attack for attack in attacks if attack != "none"]
    worst = max(hostile, key=lambda attack: played[attack]["regret"][:CHOOSING_TRIALS].mean())
    clean, attacked = reported("none"), reported(worst)
    cost, share = number(attacked["cost"].mean, 3), f"{attacked['target_share'].mean:.1%}"
    cells = (name, interval(clean["regret"]), interval(attacked["regret"]), code(worst), cost, share)
    return _Standing(attacked["regret"].mean or 0.0, cells)


def _setting_in_words(setting: dict[str, Any], trials: int) -> str:
    noise = f" and sigma {setting['sigma']:g}" if setting["sigma"] else ""
    limits = f"a budget of {setting['budget']:g}" if setting["budget"] else ""
    window = f"corruption in rounds {setting['start']:,} to {setting['stop']:,}" if setting["stop"] else ""
    return (
        f"{setting['rewards'].title()} arms with means {setting['means'].replace(',', ', ')}{noise}; target "
        f"{setting['target']}; {limits or window}; {trials} trials of {setting['horizon']:,} rounds."
    )
