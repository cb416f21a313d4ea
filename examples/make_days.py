"""Writes days.csv, a synthetic log of four weeks. No real traffic is behind it.

Thompson sampling shares 20,000 visits a day among four arms, from the last week's data and with 5% at least for each.
Conversions take up to three days to come, so the last days lack some of theirs.
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

RATES, LAG, DAYS = [0.04, 0.035, 0.032, 0.028], [0.55, 0.25, 0.12, 0.08], 28

random = np.random.default_rng(0)
visits, conversions = np.zeros((2, DAYS, len(RATES)), int)
late = []
for day in range(DAYS):
    seen, paid = (each[max(day - 7, 0) : day].sum(axis=0) for each in (visits, conversions))
    winners = random.beta(1 + paid, 1 + seen - paid, (10_000, len(RATES))).argmax(axis=1)
    visits[day] = random.multinomial(20_000, 0.05 + 0.8 * np.bincount(winners, minlength=len(RATES)) / len(winners))
    late.append(random.multinomial(random.binomial(visits[day], RATES), LAG))
    for age in range(min(day + 1, len(LAG))):
        conversions[day - age] += late[day - age][:, age]
rows = [
    f"{date(2026, 3, 2) + timedelta(day)},{name},{visits[day, arm]},{conversions[day, arm]}\n"
    for day in range(DAYS)
    for arm, name in enumerate("ABCD")
]
Path(__file__).with_name("days.csv").write_text("".join(["day,arm,visits,conversions\n", *rows]))
