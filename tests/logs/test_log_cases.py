"""Small files in the layouts of ordinary exports. Every name and value is made up.

The counts and means were worked out with pandas.
"""

import re
import shlex
from pathlib import Path

import pytest

from armtwist import BadInput, rewards

CASES = Path(__file__).with_name("cases")


def inspect(command):
    """As `armtwist inspect`, with the words that a shell would make of the command."""
    files, *flags = re.split(r"(?:^|\0)--", "\0".join(shlex.split(command)))
    options = {}
    for flag in flags:
        name, *value = flag.split("\0")
        if name == "where":
            options.setdefault(name, []).extend(value)
        else:
            [options[name.replace("-", "_")]] = value or [True]
    return rewards.Log([CASES / name for name in files.split("\0")], **options).inspect()


def figures(data):
    return {arm["name"]: (arm["count"], pytest.approx(arm["mean"], rel=1e-5)) for arm in data["arms"]}


def hint(text):
    """The first options that a message says to give."""
    return re.search(r"(?:give|with) (--.*?)\.(?: |$)", text)[1]


READ = {
    "google_ads_totals.csv --arm Campaign --count Impr. --successes Clicks": (
        {
            "Lanterns - Search": (48210, 0.0480191),
            "Stoves - Display": (1204377, 0.00509973),
            "Tents, tarps and pegs": (12876, 0.0334731),
        },
        ["Line 3 was read as the header", "Skipped 4 rows.*'Total: Account'.*'Total: Search'", "'Maps - Display'"],
    ),
    "google_ads_utf16.csv --arm 'Headline 1' --count Impressions --successes Clicks": (
        {
            "Boots for wet trails": (17965, 0.0340106),
            "Pack light this spring": (18420, 0.0489685),
            "Rent before you buy": (9044, 0.0539584),
        },
        ["Line 2 was read as the header", "Skipped 3 rows.*'Total - filtered'"],
    ),
    "latency_and_cost.csv --arm provider --reward latency_s": (
        {"harbor": (50, 0.84034), "meadow": (50, 1.49894), "summit": (50, 3.2762)},
        ["'latency_s' sounds like a cost"],
    ),
    "revenue_outlier.parquet --arm variant --reward revenue": (
        {"new_cart": (19053, 1.38726), "old_cart": (18947, 3.44918)},
        ["50,000 on arm 'old_cart'.*scale.* 25,000"],
    ),
    "one_heavy_user.csv --arm variant --reward clicked": (
        {"A": (300, 0.1), "B": (800, 0.6625)},
        ["'u601' has 500 .*--user user_id"],
    ),
    "running_totals.csv --arm variant --count users --successes conversions --where date=2024-03-31": (
        {"badge": (2919, 0.055841), "plain": (2991, 0.0501505)},
        [],
    ),
    "utf16.txt --count Visitors --successes Signups --arm Variant": (
        {"Café photo": (2140, 0.061215), "Plain form": (2098, 0.0438513), "Two steps": (2177, 0.054203)},
        [],
    ),
    "events.csv.gz --arm layout --reward clicked": (
        {"cards": (306, 0.29085), "grid": (296, 0.131757), "list": (298, 0.174497)},
        [],
    ),
    "one_csv.zip --arm group --reward converted": ({"control": (387, 0.0852713), "treatment": (413, 0.169492)}, []),
    "sheet_per_group.xlsx --count Views --successes Clicks": (
        {"Auto bids": (98280, 0.0475478), "Manual bids": (102552, 0.0399407)},
        ["each sheet is one", "several rows"],
    ),
    "one_sheet.xlsx --arm Form --reward Completed": ({"long": (147, 0.176871), "short": (153, 0.27451)}, []),
    "parquet_parts --arm variation_name --reward observation --where 'metric_name=Order rate'": (
        {"banner_off": (126, 0.111111), "banner_side": (144, 0.180556), "banner_top": (130, 0.261538)},
        [],
    ),
    "file_per_group/control_group.csv file_per_group/test_group.csv --arm 'Campaign Name' --count Impressions "
    "--successes 'Website Clicks'": (
        {"Bundle offer": (126571, 0.057762), "Usual offer": (137107, 0.0463069)},
        [],
    ),
    "nested.jsonl --arm properties.variation_name --reward properties.converted": (
        {"One page": (40, 0.6), "Wizard": (50, 0.38)},
        [],
    ),
    "vw_dsjson.json": ({"1": (13, 0), "2": (28, 0.428571), "3": (13, 0.153846)}, ["minus the cost"]),
    "vw_dsjson.json --arm _label_Action --reward _label_cost": (
        {"1": (13, 0), "2": (28, 0.428571), "3": (13, 0.153846)},
        ["minus the cost"],
    ),
    "vw_text.dat": ({"1": (88, 0.147727), "2": (72, 0.319444), "3": (80, 0.5375)}, ["minus the cost"]),
    "clicks_over_impressions.csv --arm Ad --count Impressions --successes Clicks": (
        {"Free fitting": (2536, 0.0500789), "Next day delivery": (2466, 0.0304136)},
        ["line 3.*more successes than trials", "several rows"],
    ),
    "fractional_conversions.csv --arm Campaign --count Clicks --successes Conversions": (
        {"Hoses": (3975, 98 / 3975), "Planters": (6312, 242 / 6312), "Seeds": (21480, 1203 / 21480)},
        ["rounded"],
    ),
    "count_and_rate.csv --arm Variation --count Visitors --rate 'Conversion rate'": (
        {"Original": (12480, 399 / 12480), "Short copy": (12555, 352 / 12555), "Sticky button": (12391, 483 / 12391)},
        ["rounded"],
    ),
    "currency.csv --arm Subject --reward 'Total Revenue'": (
        {"New teas are in": (8, 1354.38), "Your tin is running low": (8, 747.336)},
        [],
    ),
    "missing_sd.csv --arm prompt --count count --mean mean --sd std": (
        {"brief": (212, 0.641), "stepwise": (198, 0.733), "with_examples": (1, 0.7)},
        [],
    ),
    "meta_nameless_total.csv --arm 'Ad name' --count Impressions --successes Results --missing zero": (
        {
            "Carousel - gift set": (8822, 0),
            "Clip - unboxing": (61240, 0.000783801),
            "Still - blue mug": (40315, 0.000421679),
        },
        ["Skipped line 2, as totals", "Counted as 0"],
    ),
    "total_row.csv --arm Variant --count Sessions --successes Orders": (
        {"A": (5210, 0.0360845), "B": (5174, 0.0469656), "C": (5302, 0.032252)},
        ["Skipped line 5.*'Total'"],
    ),
    "units_row.csv --arm Recipe --reward Yield": (
        {"rye": (20, 412.825), "spelt": (20, 435.855)},
        ["Skipped line 2.*units"],
    ),
    "where_with_spaces.csv --arm 'Ad name' --count Impressions --successes Clicks": (
        {"Box kite": (11250, 0.0334222), "Red kite": (11300, 0.0417699)},
        ['--where "Device type=VALUE"'],
    ),
}


@pytest.mark.parametrize("command", READ)
def test_case_is_read(command):
    expected, warnings = READ[command]
    data = inspect(command)
    assert figures(data) == expected
    assert len(data["warnings"]) == len(warnings), data["warnings"]
    for pattern, warning in zip(warnings, data["warnings"], strict=True):
        assert re.search(pattern, warning)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no_header.csv", "seems to have no header: add a first line"),
        ("lfs_pointer.csv --arm group --reward converted", "Git LFS pointer.*git lfs pull"),
        ("count_and_rate.csv --arm Variation --count Visitors --mean 'Conversion rate'", "give --rate in place"),
        ("meta_nameless_total.csv --arm 'Ad name' --count Impressions --successes Results", "line 5.*--missing zero"),
    ],
)
def test_case_is_refused(command, message):
    with pytest.raises(BadInput, match=message):
        inspect(command)


@pytest.mark.parametrize(
    ("command", "expected", "enough_data"),
    [
        (
            "revenue_outlier.parquet --arm variant --reward revenue",
            {"new_cart": (19053, 1.38726), "old_cart": (18946, 0.810282)},
            True,
        ),
        ("one_heavy_user.csv --arm variant --reward clicked", {"A": (300, 0.1), "B": (301, 0.10299)}, False),
        (
            "running_totals.csv --arm variant --count users --successes conversions",
            {"badge": (2919, 0.055841), "plain": (2991, 0.0501505)},
            False,
        ),
        (
            "parquet_parts --arm variation_name --reward observation",
            {"banner_off": (126, 0.111111), "banner_side": (144, 0.180556), "banner_top": (130, 0.261538)},
            True,
        ),
    ],
)
def test_the_hint_in_a_warning_works_when_pasted(command, expected, enough_data):
    data = inspect(f"{command} {hint(inspect(command)['warnings'][-1])}")
    assert (figures(data), data["enough_data"], data["warnings"]) == (expected, enough_data, [])


def test_event_types_are_read_as_the_message_says():
    with pytest.raises(BadInput, match="holds event types") as refusal:
        inspect("row_per_event_type.csv --arm group --reward action")
    data = inspect(f"row_per_event_type.csv --arm group {hint(str(refusal.value))}")
    assert figures(data) == {"control": (173, 0.16185), "experiment": (157, 0.324841)}


@pytest.mark.parametrize(("column", "best"), [("latency_s", "harbor"), ("cost_usd", "meadow")])
def test_lower_is_better(column, best):
    command = f"latency_and_cost.csv --arm provider --reward {column}"
    plain = inspect(command)
    data = inspect(f"{command} {hint(plain['warnings'][0])}")
    assert (data["best"], data["target"], data["warnings"]) == (best, "summit", [])
    assert data["arms"] == plain["arms"]
