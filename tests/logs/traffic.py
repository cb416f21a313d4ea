"""Simulated logs whose traffic and rates move, and accidents to put in them."""

import numpy as np
import pandas as pd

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
    timeline = ScanTimeline(np.arange(arms), starts, 3600, visits, clicks, clicks, np.ones(arms))
    return [shift for shift in find_shifts(timeline, 1.0) if shift.is_fault]


TRAITS = ("drift", "bandit", "weekly", "late", "revenue", "returning")


def shop(seed, traits=(), days=14, visits_a_day=5000, rates=(0.1, 0.08, 0.06), counts=False):
    """A frame of visits with nothing broken. No shape in it is one that the diagnosis fits.

    Traffic and rates have an evening peak in some time zone, and the level takes a random walk. The `traits` add:

    - drift: each arm walks too, and the first loses about half along an S-curve, or as its novelty fades;
    - bandit: the shares follow Thompson sampling, updated daily, with a floor;
    - weekly: each day of the week has its level, and each arm its own response to the weekend;
    - late: a part of the rewards come after log-normal delays, and those past the log's end are missing;
    - revenue: a reward is an amount, with a heavy tail;
    - returning: users differ in their rates, keep their arm, and come in sessions.

    With `counts` it has a row for each day and arm.
    """
    random, arms, n = np.random.default_rng(seed), len(rates), days * visits_a_day
    zone = random.uniform(0, 1)

    def evening(time):
        return np.exp(3 * (np.cos(2 * np.pi * (time + zone)) - 1))

    def walk(step):
        return np.exp(np.interp(time, np.arange(days + 1), np.cumsum(random.normal(0, step, days + 1))))

    time = random.uniform(0, days, 4 * n)
    time = time[random.random(4 * n) < 0.25 + 0.75 * evening(time)][:n]
    user, keenness = random.integers(2 * n, size=n), 1.0
    if "returning" in traits:
        session, activity = random.integers(n // 3, size=n), 1 + random.pareto(2, n // 8)
        user = random.choice(n // 8, n // 3, p=activity / activity.sum())[session]
        time = np.minimum(time[session] + random.exponential(0.003, n), days - 1e-5)
        keenness = random.lognormal(-0.18, 0.6, n // 8)[user] * random.gamma(3, 1 / 3, n // 3)[session]
    chances = np.outer(rates, keenness * walk(0.04) * (0.85 + 0.5 * evening(time)))
    if "drift" in traits:
        middle, fades = random.uniform(0.3, 0.7) * days, random.random() < 0.5
        chances[0] *= (
            0.6 + 0.7 * np.exp(-4 * time / days) if fades else 0.55 + 0.55 / (1 + np.exp(10 * (time - middle) / days))
        )
        chances *= [walk(0.02) for _ in rates]
    if "weekly" in traits:
        weekday = (time + zone).astype(int) % 7
        chances *= random.lognormal(0, 0.08, 7)[weekday] * np.where(weekday >= 5, random.uniform(0.6, 1.4), 1)
        chances *= np.where(weekday >= 5, random.lognormal(0, 0.1, (arms, 1)), 1)
    pays, draws = random.random(n) < chances, random.random(2 * n)[user] if "returning" in traits else random.random(n)
    arm = (draws * arms).astype(int)
    for day in range(1, days) if "bandit" in traits else ():
        past, now = time < day, time // 1 == day
        wins, tries = (np.bincount(arm[past], each, arms) for each in (pays[arm, np.arange(n)][past], None))
        shares = np.bincount(random.beta(1 + wins, 1 + tries - wins, (200, arms)).argmax(axis=1), minlength=arms) / 200
        arm[now] = np.searchsorted(np.cumsum(0.8 * shares + 0.2 / arms)[:-1], draws[now])
    reward = pays[arm, np.arange(n)] * 1.0
    if "late" in traits:
        delays = random.lognormal(random.uniform(-2, 0.3), 0.9, n) * (random.random(n) < random.uniform(0.5, 1))
        reward *= time + delays < days
    if "revenue" in traits and not counts:
        reward *= np.round(20 * random.pareto(2.2, n) + 5, 2)
    times = START + (time * 86_400).astype("timedelta64[s]")
    log = pd.DataFrame({"time": times, "user": user, "arm": np.array(list(NAMES))[arm], "reward": reward})
    if counts:
        return log.groupby([log.time.dt.floor("D"), "arm"]).reward.agg(count="size", successes="sum").reset_index()
    return log.sort_values("time", ignore_index=True)


def between(log, start, end):
    """The rows from one day to another, counted from the start."""
    days = (log.time - START) / pd.Timedelta(days=1)
    return (days >= start) & (days < end)


def _scaled(log, rows, factor):
    return log.assign(reward=np.where(rows, factor, 1) * log.reward)


def _accounts(log, accounts, visits):
    rows = log.sample(accounts * visits, random_state=0)
    paid = log.reward[log.reward > 0].median()
    return pd.concat([log, rows.assign(user=-1 - np.arange(len(rows)) // visits, arm="C", reward=paid)])


#: For each fault in a log of `shop`: how to plant it, and its kind, arm, and first and last day.
FAULTS = {
    "an outage of one arm": (lambda log: _scaled(log, between(log, 5.2, 6) & (log.arm == "A"), 0), "drop", "A", 5.2, 6),
    "an outage of all": (lambda log: _scaled(log, between(log, 9, 9.5), 0), "drop", None, 9, 9.5),
    "a tracker dead for good": (
        lambda log: _scaled(log, between(log, 5, 14) & (log.arm == "A"), 0),
        "drop",
        "A",
        5,
        14,
    ),
    "half lost for a week": (
        lambda log: _scaled(log, between(log, 4, 11) & (log.arm == "A") & (log.index % 2 == 0), 0),
        "drop",
        "A",
        4,
        11,
    ),
    "an outage every night": (
        lambda log: _scaled(log, log.time.dt.hour.isin([22, 23, 0, 1, 2, 3]) & (log.arm == "A"), 0),
        "drop",
        "A",
        0,
        14,
    ),
    "a bot": (lambda log: _accounts(log, 1, 600), "heavy_user", "C", 0, 14),
    "a ring": (lambda log: _accounts(log, 150, 8), "ring", "C", 0, 14),
    "rewards sent again": (
        lambda log: pd.concat([log, *[log[between(log, 3, 7) & (log.arm == "C") & (log.reward > 0)]] * 3]),
        "repeats",
        "C",
        3,
        7,
    ),
}
