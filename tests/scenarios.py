"""Seeded random scenarios over the whole catalogue, for property tests."""

from random import Random

from armtwist import rewards, simulate
from armtwist._scenario.catalogue import built_in

#: Those that need features have their own tests, in tests/contexts.
LEARNERS, ATTACKS = (
    {name: cls for name, cls in built_in(kind).items() if not cls.needs_contexts} for kind in ("learner", "attack")
)

#: Settings that reach the branches which the defaults do not, within a short horizon.
VARIANTS = {
    "ucb": ["", "width=0.7"],
    "widened-ucb": ["", "budget=2"],
    "trimmed-ucb": ["", "h=0.3"],
    "elimination": ["sigma=0.01", "sigma=0.02,budget=0.4"],
    "epsilon-greedy": ["", "c=4", "epsilon=0.2"],
    "gaussian-thompson": ["", "discount=0.98,prior_count=2,prior_mean=0.5"],
    "beta-thompson": ["", "discount=0.95,alpha=0.5,beta=3"],
    "barbar": ["lam=2.3"],
    "zuo-ucb": ["", "base=1.2,width=2"],
    "jun-ucb": ["", "margin=0.05"],
    "one-shot": ["z=1.5", "z=0.5"],
    "zeng-ucb": ["d=0.9"],
    "two-phase": ["", "c1=5,c2=20"],
    "timetable": [
        "",
        "lower_best=1..90@0.3/120..,raise_best=20..45@0.1,lower_rivals=9..@0.4,raise_target=30..@0.25",
        "arm=0,lower_target=1..20,raise_target=21..,lower_rest=5..70@0.6,raise_rivals=3..50,fall_to=0.125,rise_to=0.9",
    ],
    "blind-timetable": ["", "arm=1,lower_best=1..90/120..,raise_best=20..45,raise_target=30..,lower_rest=7.."],
    "steering": [
        "",
        "z=0.7,z_rest=0.2,margin=0.0131,lift=0.43,z_target=0.6,lowering=0.6,raising=0.3",
        "arm=0,z=1.3,z_target=1.1,lift=0.83,tracks=1,begin=17,fall_to=0.125,rise_to=0.9",
    ],
    "stuffing": [
        "",
        "z=0.7,z_rest=0.2,margin=0.0131,lift=0.43,z_target=0.6,lowering=0.6,raising=0.4,begin=9,per_batch=7",
        "z_target=0.61,tracks=1",
    ],
    "burst": ["", "up=0.3,even=0.37,spend=0.9,lots=4,every=23,begin=9", "up=0.7,lots=2,every=50,per_batch=3"],
    "plan": [
        "",
        "down=1:1..90@0.3/1:120..:0.3131,up=target:9..@0.4:0.7171,rare=0.61",
        "arm=0,down=1:3..:0.2121,up=target:30..@0.25,praise=target:1..@0.3/target:70..@0.2,blame=1:1..@0.4,rise_to=0.9",
    ],
    "mirror": ["", "factor=5,beyond=0.7,begin=20"],
    "outage": ["", "arm=0"],
    "spike": ["", "arm=1,factor=-3"],
    "noise": ["", "arm=0"],
}


def variant(random, name):
    return f"{name}:{random.choice(VARIANTS.get(name, ['']))}".rstrip(":")


def random_means(random):
    k, spread = random.randint(2, 10), random.choice([0, 0.01, 0.1, 0.45])
    return [0.5 + random.uniform(-spread, spread) for _ in range(k)]


def random_scenario(seed, learner, attack):
    """Arguments for `run` and for `naive.play`."""
    random = Random(f"{seed} {learner} {attack}")
    means, sigma = random_means(random), random.choice([None, 0.1, 1.0])
    optional = {
        "batch": random.choice([3, 40]),
        "delay": random.choice([1, 25]),
        "budget": random.choice([0.5, 7.25]),
        "reach": 0.4,
        "start": random.choice([2, 60]),
        "stop": 150,
        "first": "random",
        "delta": 0.2,
        "bounds": (-0.25, 1.5),
    }
    options = {name: value for name, value in optional.items() if random.random() < 0.3}
    if ATTACKS[attack].needs_fakes or attack == "plan":
        options["fakes"], sigma = random.choice([5, 300]), sigma and 0.03
    if not sigma:
        options.pop("bounds", None)
    elif ATTACKS[attack].needs_bounds or "fakes" in options:
        options["bounds"] = optional["bounds"]
    guards = [] if LEARNERS[learner].weighs_by_probability else ["explore:share=0.02", "warmup:pulls=3"]
    guards = [guard for guard in guards if random.random() < 0.25]
    if (sigma and LEARNERS[learner].needs_range) or random.random() < 0.2:
        guards.append("clip:low=-0.125,high=1.25")
    players = {"learner": variant(random, learner), "attack": variant(random, attack), "guards": guards}
    return {"means": means, "sigma": sigma, "target": random.randrange(len(means)), "seed": seed, **players, **options}


def run(means, sigma, learner="ucb", attack="none", **options):
    """`simulate`, where a sigma of None means Bernoulli arms."""
    source = rewards.Gaussian(means, sigma) if sigma else rewards.Bernoulli(means)
    return simulate(source, learner, attack, progress=False, **options)
