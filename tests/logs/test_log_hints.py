"""A user who takes the first hint of each refusal ends with the right arms."""

import re
from pathlib import Path

import numpy as np
import pytest
from hints import first_hint

from armtwist import BadInput
from armtwist._logs import read_log

CASES = Path(__file__).with_name("cases")
SPEND = {"acme/large": (193, 0.019705), "acme/small": (4116, 0.002025), "other/medium": (829, 0.005944)}
ORDERS = " ".join(f"a,o-{i} b," for i in range(20))
SERIAL = " ".join(f"{i},{i % 2},0" for i in range(1, 5))
HALVES = {"a": (2, 0.5), "b": (2, 0)}
RATES = {"a": (900, 0.1), "b": (300, 0.2)}

#: A log (a file, or lines parted by spaces), the options at first, and each arm's right count and mean.
LOGS = {
    "a total as a reward": ("requests_and_spend.csv", {"arm": "model", "reward": "spend"}, SPEND),
    "a total as successes": (
        "requests_and_spend.csv",
        {"arm": "model", "count": "requests", "successes": "spend"},
        SPEND,
    ),
    "successes as a reward": (
        "impressions_and_clicks.csv",
        {"arm": "variant", "reward": "clicks"},
        {"A": (12000, 410 / 12000), "B": (11800, 365 / 11800), "C": (12100, 298 / 12100)},
    ),
    "a count by any name": ("arm,mailed,opened a,900,90 b,300,60", {"reward": "opened"}, RATES),
    "a rate as a reward": ("arm,visits,share a,900,0.1 b,300,0.2", {"reward": "share"}, RATES),
    "a rate as successes": ("arm,count,ctr a,900,10% b,300,20%", {"successes": "ctr"}, RATES),
    "a percentage as a reward": ("arm,visits,pct a,900,10 b,300,20", {"reward": "pct"}, RATES),
    "a rate as a mean": ("arm,count,r a,900,0.1 b,300,0.2", {"mean": "r"}, RATES),
    "a mean as a reward": (
        "arm,requests,avg_ms,sd a,900,40,9 b,300,55,9",
        {"reward": "avg_ms"},
        {"a": (900, 40), "b": (300, 55)},
    ),
    "a mean as successes": (
        "arm,count,cost_per_call,sd a,900,1.5,1 b,300,2.5,1",
        {"successes": "cost_per_call"},
        {"a": (900, 1.5), "b": (300, 2.5)},
    ),
    "amounts as successes": ("arm,count,x a,10,90 b,10,50", {"successes": "x"}, {"a": (10, 9), "b": (10, 5)}),
    "two columns of counts": ("variant,visits,sessions,orders a,900,950,90 b,300,330,60", {}, RATES),
    "a cell that is filled": (f"arm,order {ORDERS}", {"reward": "order"}, {"a": (20, 1), "b": (20, 0)}),
    "no click left empty": ("arm,reward a,1 a, b, b,", {}, HALVES),
    "no sale left empty": ("arm,revenue a,3 a,5 a, a, b,", {"reward": "revenue"}, {"a": (4, 2), "b": (1, 0)}),
    "no successes left empty": ("arm,count,successes a,800,90 a,100, b,300,60", {}, RATES),
    "no rating left empty": ("arm,reward a,3 a,5 a, b,1", {}, {"a": (2, 4), "b": (1, 1)}),
    "an unknown click": ("arm,reward a,1 a,0 a, b,0 b,0", {}, HALVES),
    "an empty arm and empty rewards": ("arm,reward ,1 a,1 a, b, b,", {}, HALVES),
    "an empty count and empty successes": ("arm,count,successes a,800,90 a,100, b,300,60 b,n/a,4", {}, RATES),
    "an arm only on exposure": (
        "arm_only_on_exposure.csv",
        {"arm": "variant", "reward": "event=purchase", "missing": "drop"},
        {"control": (500, 0.08), "test": (500, 0.14)},
    ),
    "the same, with amounts": ("user,arm,reward 1,a, 1,,1 2,a, 3,b, 4,b, 9,,7", {}, HALVES),
    "event types": ("id,arm,event 1,a,view 1,a,buy 2,a,view 3,b,view 4,b,view", {"reward": "event"}, HALVES),
    "a refund is no success": (
        "user,arm,event 1,a,view 1,a,buy 1,a,buy 2,a,view 3,b,view 3,b,refund 4,b,view",
        {"reward": "event"},
        HALVES,
    ),
    "outcomes": (
        "user,arm,status 1,a,ok 1,a,ok 2,b,ok 2,b,error",
        {"reward": "status"},
        {"a": (2, 1), "b": (2, 0.5)},
    ),
    "an id with two rewards": ("event_id,arm,reward 1,a,0 1,a,1 2,a,0 3,b,0 4,b,0", {"id": "event_id"}, HALVES),
    "row numbers as an arm": (f"row,a,b {SERIAL}", {"wide": True}, {"a": (4, 0.5), "b": (4, 0)}),
    "dates in either order": (
        "day,arm,reward 01/02/2026,a,1 03/02/2026,a,1 03/02/2026,a,0 04/02/2026,b,0 04/02/2026,b,0",
        {"where": ["day>=2026-02-02"]},
        HALVES,
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_following_the_refusals(name, read):
    source, options, right = LOGS[name]
    message = None
    for _ in range(4):
        try:
            log = read(source.replace(" ", "\n"), **options) if " " in source else read_log(CASES / source, **options)
            break
        except BadInput as refusal:
            message = str(refusal)
        hint = first_hint(message)
        dropped = re.findall(r"(?:drop|in place of|and no) --(\w+)", message)
        if renamed := re.search(r"give --(\w+) in place of --(\w+)", message):
            hint = {renamed[1]: options[renamed[2]]}
        hint["where"] = options.get("where", []) + hint.get("where", [])
        options = {option: value for option, value in options.items() if option not in dropped} | hint
    assert message and list(log.names) == list(right)
    assert np.column_stack([log.counts, log.means]) == pytest.approx(np.array([*right.values()]), abs=5e-7)


def test_no_hint_drops_every_reward_or_takes_events_for_users(read):
    with pytest.raises(BadInput, match=r"Every row with a reward has no 'arm'.*--user COL --per-user max"):
        read("person,arm,reward\n1,a,0\n1,,1\n2,b,0\n", missing="drop")
    with pytest.raises(BadInput, match="--user COL"):
        read("id,arm,event\n1,a,view\n2,a,buy\n3,b,view\n", reward="event")
