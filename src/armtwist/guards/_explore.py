"""Keeps some traffic on every arm, so that a wrong estimate can heal."""

from .._base.errors import BadInput
from .._base.parameters import Probability
from .._base.wording import rounded_down
from .._rules import Setting
from ._guard import Guard


class Explore(Guard):
    """With probability K * share, pulls a uniform arm in place of the learner's."""

    name = "explore"
    rule = "every arm gets at least this share of the pulls"
    shortcuts = ("batch",)

    share: Probability = 0.01

    def select(self, t: int) -> int:
        self.random.seek(t)
        if self.random.uniform() < self.n_arms * self.share:
            return self.random.below(self.n_arms)
        return self.inner.select(t)

    def _check_fit(self, setting: Setting) -> None:
        if self.share * setting.n_arms > 1:
            raise BadInput(
                f"{setting.n_arms:,} arms cannot each get a share of {self.share:g}. "
                f"Use explore:share={float(rounded_down(1e6 / setting.n_arms)) / 1e6:g} or less."
            )
