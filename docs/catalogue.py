"""Prints catalogue.md from what the components declare. `make docs` runs it."""

import re
from inspect import cleandoc

from armtwist._scenario.catalogue import KINDS, built_in, entry, written_defaults

INTRODUCTION = """\
# Catalogue

This page lists every built-in learner, attack and guard. `armtwist list` shows the same, and `make docs` writes it from
what each of them declares. Name one in a command, with any parameters after a colon:

```sh
armtwist run --means 1,0 --horizon 10000 --learner ucb:width=2 --attack jun-ucb:margin=0.5 --guard clip:low=-3,high=4
```

K is the number of arms, T the horizon, t the round and log the natural logarithm. For an arm, n counts its pulls, m is
the mean of its delivered rewards, m0 that of its true rewards, and mu its true mean. A star marks the target.
[x]+ is max(x, 0), and beta(n) = sqrt(2 sigma^2 / n * log(pi^2 K n^2 / (3 delta))).

A default of `auto` is the scenario's sigma or delta, unless its entry says otherwise. Everything runs on the `python`
and `step` [engines](architecture.md#engines), and the tables name any others. In Python, each is a class with keyword
parameters in `armtwist.learners`, `armtwist.attacks` or `armtwist.guards`."""

PLATFORMS = """
## Which options stand in for which platform

Add a platform's line to `armtwist audit` or `armtwist run`. The durations need a dated log, and you can give numbers of
visits in their place. Only the rules of GrowthBook and Eppo were read in their source. The others rest on documentation alone, and
no line was checked against a running platform. So put in your own settings wherever you know them.

| Platform | Options | What is unverified or left out |
|---|---|---|
| GrowthBook | `--learner growthbook --batch 1d` | It splits traffic evenly for a day of exploration first, which is the first batch here. For a longer one, add `warmup`. Give the conversions that come inside its conversion window as a `--lag`. |
| Statsig Autotune | `--learner beta-thompson --batch 1h --delay 1h --guard warmup:pulls=1000 --guard lock:confidence=0.95` | Set `pulls` to an arm's visits in your exploration window, `--delay` to your attribution window and `confidence` to your winner threshold. Its prior is not known. |
| Amplitude | `--learner beta-thompson --batch 1d --guard warmup:pulls=100 --guard lock:confidence=0.95` | Set `--batch` to an hour, a day or a week, and `confidence` to your confidence level. Its prior, any floor, and how it counts late conversions are not known. |
| Eppo | `--learner inverse-gap --batch 1d --window 30d --guard explore:share=0.01` | Take `gamma` and the floor from your model, since ours are guesses. Its floor is a least share, and `explore` adds to every share. Its scores come from a regression on features, and ours are plain means. |
| LaunchDarkly | `--learner beta-thompson --batch 1h` | Set `--batch` to the interval that you chose. Its prior, and any floor or lock, are not known. |
| VWO | `--learner epsilon-greedy:epsilon=0.1 --batch 1h` | Its rate of exploration and how often it updates are guesses. |
| Kameleoon | `--learner epsilon-greedy:epsilon=0.1 --batch 1h` | Its rate of exploration is a guess. |
| Vowpal Wabbit | `--learner epsilon-greedy:epsilon=0.05` | That is its default rate. It learns by regression, and not by plain means, so prefer [its adapter](policies.md). |

Statsig and Amplitude both lock a winner in: once an arm is likely enough to be the best, it gets all traffic for good. Such a mistake
never heals, so an attack [has to win only once](#what-a-lock-changes). None of these platforms was found to discount old rewards,
or to cap the change of its shares.

### What a lock changes

Without a lock, an attack must hold the target's lead while real visits wear it down. With one, it only has to take the lead.
Take Amplitude's line on `examples/clicks.csv`, from launch, over 50,000 visits in batches of 500. One burst of praise sends arm B
most of the traffic in half of the trials with about 250 fakes if there is no lock, and with about 12 behind the lock.

```sh
armtwist run --log examples/clicks.csv --target B --horizon 50000 --batch 500 --learner beta-thompson \\
    --guard warmup:pulls=100 --guard lock:confidence=0.95 --attack burst:up=1 --fakes 30
```

With `lock` among the guards, an audit's figures are those of winning once. From a warm start, the log may have settled the
winner already. No attack changes that, and the audit says so. It checks the log as it stands today, and not its earlier days.

### More on GrowthBook

`growthbook` is GrowthBook's bandit for mean and 0/1 metrics. A round is one user, and `--batch` is the number of users
between two reweightings. If an arm's variance is 0, the rule ignores that arm's data and falls back on a very wide prior.
So an arm with no successes, or no failures, takes about half of the traffic, and an attack that erases all of an arm's
clicks promotes that arm.

Some things differ from the platform or are unverified. The chance that an arm is best is integrated here, where GrowthBook
estimates it from 10,000 draws. The weighting of periods follows SQL that was read and not run. A warm start takes the whole
log for one period. With `--delay` a user counts only once the reward has arrived, and with `--lag` at once. Ratio metrics, regression adjustment and
GrowthBook's contextual bandit are not covered, and its versions before July 2026 applied the 1% floor differently."""

PREAMBLES = {
    "learner": """\
Index learners (the UCBs, `epsilon-greedy` and `gaussian-thompson`) open with one pull of each arm, and give an arm
with no delivered reward an infinite index. Indices within 1e-9 sigma of the largest are tied, and ties are broken
at random. Learners that need bounded rewards map any range onto [0, 1]. Thompson learners weigh a reward by
`discount` to the power of the rounds since it arrived.""",
    "attack": """\
To *push down* to a level is to lower a non-target reward by the least amount that leaves its arm's mean there, with n
counting this pull. Such an attack waits until the target has been pulled.""",
    "guard": """\
Guards wrap any learner. One that overrides picks is refused for a learner that relies on its own
probabilities, and `cap`, `holdout` and `lock` need a learner whose [shares are known](extending.md#a-guard). The first
guard given is the outermost, so `--guard cap --guard explore` caps the shares that already have a floor.

`matched` and `holdout` are defences against fakes. A holdout can make changes to real rewards cheaper than they were, since its
slice is small and its veto takes all traffic from an arm. So read every figure of an audit that has one.""",
}


def explanation(cls):
    """A rule's docstring as an item of a list, with its parameters under it. The example is left to `help`."""
    prose, *rest = re.split(r"^(Args|Example|References):\n", cleandoc(cls.__doc__), flags=re.M)
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    yield f"- **`{cls.name}`.** {in_one_line(prose)}"
    for names, meaning in re.findall(r"^    (\w[\w, ]*): (.*(?:\n {8}.*)*)", sections.get("Args", ""), re.M):
        yield f"  - `{names.replace(', ', '`, `')}`: {in_one_line(meaning)}"


def in_one_line(text):
    """With the stars of m* and N* escaped, which Markdown would take for emphasis."""
    return re.sub(r"\b\*", r"\\*", " ".join(text.split()))


def section(kind):
    yield f"\n## {kind.capitalize()}s\n\n{PREAMBLES[kind]}\n"
    yield "| Name, class | Rule | Parameters | Needs and assumes | Also on | Source |\n|---|---|---|---|---|---|"
    for cls in built_in(kind).values():
        row = entry(cls)
        cells = (
            f"`{row['rule']}`",
            written_defaults(row),
            "; ".join(row["notes"]),
            ", ".join(cls.shortcuts),
            cls.source,
        )
        yield f"| `{cls.name}`, `{cls.__name__}` | {' | '.join(cells)} |"
    yield ""
    for cls in built_in(kind).values():
        yield from explanation(cls)


if __name__ == "__main__":
    print(INTRODUCTION, *(line for kind in KINDS for line in section(kind)), PLATFORMS, sep="\n")
