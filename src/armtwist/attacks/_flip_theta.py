"""Turns the world upside down."""

from ._attack import Attack


class FlipTheta(Attack):
    """It has no target. The N rounds of its source are `stop`."""

    name = "flip-theta"
    rule = "a reward theta . x + noise becomes -theta . x + noise"
    source = "He, Zhou, Zhang and Gu, NeurIPS 2022, Appendix B"
    knows_means = True
    sees_pull = False

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        return reward - 2 * self.means[arm]
