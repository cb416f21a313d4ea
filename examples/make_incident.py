"""Writes incident.csv, a synthetic log. No real traffic or person is behind it.

Thompson sampling serves three arms for ten days, and is updated every hour. Arm A is truly the best. Its tracker
is dead from 06:00 on 8 March to 12:00 the next day, and on 5 March the user u9999 clicks on C 300 times.
"""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

RATES = np.array([0.20, 0.16, 0.12])
START = datetime(2026, 3, 2)
OUTAGE = range(6 * 24 + 6, 7 * 24 + 12)
BOT = range(3 * 24 + 14, 3 * 24 + 16)

random = np.random.default_rng(0)
clicks, misses, rows = np.ones(3), np.ones(3), []
for hour in range(10 * 24):
    cycle = np.sin(2 * np.pi * (hour - 8) / 24)
    visits = random.poisson(40 * (1 + 0.5 * cycle))
    arms = random.beta(clicks, misses, (visits, 3)).argmax(axis=1)
    arms = np.where(random.random(visits) < 0.3, random.integers(3, size=visits), arms)  # Forced exploration.
    clicked = (random.random(visits) < RATES[arms] * (1 + 0.15 * cycle)) & ((arms != 0) | (hour not in OUTAGE))
    events = [
        *zip(random.integers(6000, size=visits), arms, clicked, strict=True),
        *[(9999, 2, True)] * 150 * (hour in BOT),
    ]
    for user, arm, click in events:
        (clicks if click else misses)[arm] += 1
        time = START + timedelta(hours=hour, minutes=int(random.integers(60)))
        rows.append(f"{time:%Y-%m-%d %H:%M},u{user},{'ABC'[arm]},{int(click)}\n")
Path(__file__).with_name("incident.csv").write_text("".join(["time,user,arm,click\n", *sorted(rows)]))
