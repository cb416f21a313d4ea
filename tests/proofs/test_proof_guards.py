"""No attack that is found gets under a floor that is proven under a cap, behind matched, or at a new level.

`python tests/proofs/test_proof_guards.py 200` tries that many scenarios.
"""

import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from test_proof_soundness import counts, is_surely_over, large_problem, play, under_the_floor

from armtwist import simulate
from armtwist._scenario.scenario import Scenario
from armtwist._studies.planner import Effort
from armtwist._studies.search.strongest import strongest
from armtwist.theory._ceiling import ceiling
from armtwist.theory._floor import Prover

LOG = counts([4000, 4000, 4000], [1200, 900, 1000])


def guarded_problem(seed):
    (scenario, limit), random = large_problem(seed), Random(f"guards {seed}")
    cap, matched = f"cap:step={random.choice([0.03, 0.1, 0.3, 0.7])}", f"matched:slack={random.choice([0.01, 0.2])}"
    guards = [*scenario.guards, *[[cap], [cap], [matched], [cap, matched]][seed // 2 % 4]]
    learner = random.choice(["beta-thompson", "gaussian-thompson:scale=0.3"])
    changes = {"warm_start": scenario.warm_start or scenario.start == 1, "batch": max(scenario.batch, 30)}
    changes["level"] = random.choice([1, 0.7, 1.02]) if scenario.rewards.is_binary else 1
    return replace(scenario, learner=learner, guards=random.sample(guards, len(guards)), **changes), limit


def broken_under_the_floor(scenario, limit, effort):
    """The trials of the search's attack just under the floor, or None if that allows it nothing."""
    scenario = under_the_floor(scenario, limit)
    if not (scenario and (scenario.budget or scenario.fakes)):
        return None
    return play(scenario, strongest(scenario, "broken", effort).attack).broken


@pytest.mark.parametrize("seed", [0, 1, 4, 7])
def test_no_attack_gets_under_the_floor(seed):
    assert not is_surely_over(broken_under_the_floor(*guarded_problem(seed), Effort(20, 3, 8)), 0.5)


def test_a_proof_that_forgets_how_a_cap_lets_the_target_coast_is_beaten():
    log, options = counts([2000, 30], [1800, 3]), {"warm_start": True, "horizon": 4000, "batch": 20, "share": 0.1}
    capped = Scenario(log, "beta-thompson", guards=["cap:step=0.02"], **options)
    fakes = under_the_floor(replace(capped, guards=()), "fakes").fakes
    run = simulate(log, "beta-thompson", "burst", guards=capped.guards, fakes=fakes, trials=600, workers=1, **options)
    assert is_surely_over(run.broken, 0.5)
    assert Prover(capped, "fakes").floor(capped, 10**4, 200).value <= fakes


@pytest.mark.parametrize("guards", [[], ["explore:share=0.05"]])
@pytest.mark.parametrize("clicks", [200, 1180])
def test_a_cap_rules_out_every_attack_only_until_the_fastest_climb_could_win(guards, clicks):
    """A flood of fakes makes the target's share climb by the whole step in every batch."""
    log, options = counts([4000, 4000], [1200, clicks]), {"warm_start": True, "horizon": 10_050, "batch": 100}
    flood = {"fakes": 10**5, "budget": 0, "target": "1"}

    def capped(step):
        return Scenario(log, "beta-thompson", guards=[f"cap:step={step}", *guards], **options, **flood)

    def is_ruled_out(step):
        return Prover(capped(step), "fakes").reaches(capped(step), 10**5)

    loosest = max(filter(is_ruled_out, np.arange(1, 25) / 2000))
    assert Prover(capped(loosest), "budget").floor(capped(loosest), 10**4).value == 10**4
    assert play(capped(loosest), "burst:up=1").broken.mean() <= 0.01
    assert play(capped(loosest + 0.001), "burst:up=1").broken.mean() > 0.5


def test_the_fakes_that_a_batch_accepts_tighten_the_floor_and_the_ceiling():
    options = {"warm_start": True, "horizon": 2000, "batch": 100, "target": "1", "budget": 0, "fakes": 10**4}
    free, loose, tight = (
        Scenario(LOG, "beta-thompson", guards=guards, **options)
        for guards in ([], ["matched:slack=0.5"], ["matched:slack=0.05"])
    )
    floors = [Prover(each, "fakes").floor(each, 10**4, 60).value for each in (free, loose, tight)]
    assert floors[0] == floors[1] < 1000 and floors[2] == 10**4
    assert ceiling(tight, "broken", 60).value < 0.2 < 0.9 < ceiling(loose, "broken", 60).value
    assert play(loose, "burst:up=1,per_batch=50").broken.mean() > 0.9


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        scenario, limit = guarded_problem(seed)
        broken = broken_under_the_floor(scenario, limit, Effort(80, 6, 24))
        verdict = "no floor" if broken is None else f"{broken.mean()}" + " BEATEN" * int(is_surely_over(broken, 0.5))
        print(seed, scenario.headline(), limit, verdict, flush=True)
