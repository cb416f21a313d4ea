"""Simulated logs of a bandit whose traffic and rates move with the hour and the day, and accidents to put in them."""

import numpy as np

from armtwist._logs.incidents import ScanTimeline
from armtwist._logs.incidents.shifts import find_shifts

START = np.datetime64("2026-03-02T00:00:00")
NAMES = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def hourly(seed, visits_a_day=15_000, rates=(0.05, 0.045, 0.04, 0.03), days=14, accident=None, floor=0.05, swing=0.3):
    """Each arm's visits and clicks in each hour under Thompson sampling, which learns from any accident too.

    `accident` is (arm or None, first hour, hours, factor on the rate). Each arm gets at least the `floor` of the
    traffic, and rates rise and fall by the `swing` each day.
    """
    random = np.random.default_rng(seed)
    hours, arms = np.arange(24 * days), len(rates)
    phase, offset = random.uniform(0, 2 * np.pi, 2), random.integers(-8, 9)
    weekend = (hours + offset) // 24 % 7 >= 5
    traffic = visits_a_day / 24 * (1 + 0.6 * np.sin(2 * np.pi * hours / 24 + phase[0])) * np.where(weekend, 0.7, 1)
    cycle = (1 + swing * np.sin(2 * np.pi * hours / 24 + phase[1])) * np.where(weekend, random.uniform(0.75, 1.3), 1)
    chances = np.outer(rates, cycle * np.repeat(random.lognormal(0, 0.04, days), 24))
    if accident:
        arm, first, length, factor = accident
        chances[slice(None) if arm is None else arm, first : first + length] *= factor
    visits, clicks = np.zeros((2, arms, len(hours)), int)
    for hour in hours:
        wins = clicks.sum(axis=1)
        draws = random.beta(1 + wins, 1 + visits.sum(axis=1) - wins, (100, arms))
        shares = floor + (1 - floor * arms) * np.bincount(draws.argmax(axis=1), minlength=arms) / 100
        visits[:, hour] = random.poisson(traffic[hour] * shares)
        clicks[:, hour] = random.binomial(visits[:, hour], np.minimum(chances[:, hour], 1))
    return visits, clicks


def as_counts(visits, clicks):
    """The columns of a log with a row for each arm and hour."""
    arm, hour = np.indices(visits.shape).reshape(2, -1)
    times = START + hour * np.timedelta64(3600, "s")
    return {"time": times, "arm": np.array(list(NAMES))[arm], "count": visits.ravel(), "successes": clicks.ravel()}


def as_events(visits, clicks, seed=0):
    """The columns of a log with a row for each visit. Some users come often, and most once or twice."""
    random, counts = np.random.default_rng(seed), as_counts(visits, clicks)
    cell = np.repeat(np.arange(visits.size), counts["count"])
    within = np.arange(len(cell)) - np.searchsorted(cell, cell)
    keenness = random.lognormal(0, 1, len(cell) // 2)
    columns = {
        "time": counts["time"][cell] + random.integers(3600, size=len(cell)) * np.timedelta64(1, "s"),
        "user": random.choice(len(keenness), len(cell), p=keenness / keenness.sum()),
        "arm": counts["arm"][cell],
        "reward": (within < counts["successes"][cell]).astype(int),
    }
    order = np.argsort(columns["time"], kind="stable")
    return {name: column[order] for name, column in columns.items()}


def shifts(seed, **options):
    """The drops and surges that are found in such a log, without writing it out."""
    visits, clicks = (each.astype(float) for each in hourly(seed, **options))
    arms, hours = visits.shape
    starts = START.astype(float) + 3600 * np.arange(hours)
    return find_shifts(ScanTimeline(np.arange(arms), starts, 3600, visits, clicks, clicks, np.ones(arms)), 1.0)
