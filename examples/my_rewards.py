"""Three sources of rewards, which run compiled without any change to the package."""

from math import pi, sin, sqrt

from armtwist import rewards


class HeavyTails(rewards.Source):
    """Student's t noise, scaled by sigma. With 2 degrees of freedom or fewer it has no variance."""

    freedom: float = 2.5

    def reward(self, t, arm, mean):
        return mean + self.sigma * self.random.normal() / sqrt(2 * self.random.gamma(self.freedom / 2) / self.freedom)


class Drifting(rewards.Source):
    """Each mean swings around its average, out of step with the others, so the best arm changes."""

    swing: float = 0.5
    period: float = 10_000.0

    def mean(self, t, arm, x):
        return self.means[arm] + self.swing * sin(2 * pi * (t / self.period + arm / self.n_arms))


class Visitors(rewards.Source):
    """Clicks on two pages. The first suits desktops and the second suits phones, which a third of visitors use."""

    features = ("phone", "intercept")
    means = (0.25, 0.15)
    is_binary = True

    def context(self, t, x):
        x[0] = self.random.uniform() < 1 / 3
        x[1] = 1.0

    def mean(self, t, arm, x):
        return self.means[arm] + (0.3 if arm == 1 else -0.3) * (x[0] - 1 / 3)
