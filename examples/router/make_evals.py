"""Writes evals.csv, a synthetic evaluation: whether each of three models answered each of 600 prompts well."""

from pathlib import Path

import numpy as np

RATES = {"large": 0.85, "medium": 0.72, "small": 0.55}
PROMPTS = 600

passed = np.random.default_rng(0).random((PROMPTS, len(RATES))) < list(RATES.values())
rows = [",".join(RATES), *(",".join(map(str, row)) for row in passed.astype(int))]
Path(__file__).with_name("evals.csv").write_text("\n".join(rows) + "\n")
