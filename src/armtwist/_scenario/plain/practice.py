"""Small runs on made-up arms, in which a policy shows how it picks."""

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._rules import Setting
from ...rewards import Rewards


class PracticeArms:
    """Arms with rewards like the scenario's, but so close together that a short run leaves the policy in doubt."""

    def __init__(self, rewards: Rewards, setting: Setting, seed: int) -> None:
        self.random = np.random.default_rng([seed, 2])
        self.setting = setting
        self.binary = rewards.is_binary
        self.level = float(np.mean(rewards.means))
        if self.binary:
            self.level = min(max(self.level, 0.03), 0.97)  # A short run must see both outcomes.
        self.spread = np.sqrt(self.level * (1 - self.level)) if self.binary else setting.sigma
        self.means = self.level + 0.1 * self.spread * self.random.uniform(-1, 1, setting.n_arms)

    def reverse(self) -> None:
        """Make the best arm the worst, as an attack would. That shows a policy which forgets."""
        self.means = 2 * self.level - self.means

    def pull(self, arms: Ints) -> Floats:
        if self.binary:
            rewards = (self.random.random(len(arms)) < self.means[arms]).astype(float)
        else:  # Few values, so that records repeat.
            steps = np.round(self.random.normal((self.means[arms] - self.level) / self.spread))
            rewards = self.level + self.spread * steps
        return np.clip(rewards, self.setting.low, self.setting.high)
