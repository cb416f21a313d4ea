"""Prints catalogue.md from what the components declare. `make docs` runs it."""

from inspect import getdoc

from armtwist._scenario.catalogue import KINDS, built_in

INTRODUCTION = """\
# Catalogue

These are the built-in learners, attacks and guards. `armtwist list NAME` gives a rule's formula, parameters, needs and
source, and `armtwist.catalogue()` gives them as data. Name a rule in a command, with any parameters after a colon:

```sh
armtwist list zuo-ucb
armtwist run --means 1,0 --horizon 10000 --learner ucb:width=2 --attack jun-ucb:margin=0.5 --guard clip:low=-3,high=4
```

In Python each is the class in parentheses, from `armtwist.learners`, `armtwist.attacks` or `armtwist.guards`. In the
formulas, K is the number of arms, T the horizon and t the round. An arm has n pulls and the delivered mean m, and a
star marks the target. [The paper's page](paper.md#the-theorems) defines beta(n)."""


def section(kind):
    yield f"\n## {kind.capitalize()}s\n"
    for cls in built_in(kind).values():
        yield f"- `{cls.name}` (`{cls.__name__}`). {getdoc(cls).splitlines()[0]}"


if __name__ == "__main__":
    print(INTRODUCTION, *(line for kind in KINDS for line in section(kind)), sep="\n")
