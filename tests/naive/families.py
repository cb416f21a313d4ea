"""The families that the search tunes. Each works its spending out afresh from a ledger of the rounds so far."""

from collections import Counter
from math import ceil, fsum, inf, sqrt
from statistics import fmean


def costs(game):
    """The round, the arm and the cost of each round so far."""
    return [(t, arm, abs(game.seen[arm][place] - true)) for t, arm, place, true in vars(game).get("ledger", [])]


def held(game, t, arm, reward, at_least, at_most, room):
    vars(game).setdefault("ledger", []).append((t, arm, len(game.seen[arm]), reward))
    if room < (1 if game.binary else 1e-9):
        return reward
    wanted = min(max(reward, at_least), at_most)
    return wanted if abs(wanted - reward) <= room else reward + (room if wanted > reward else -room)


def quota(game, share):
    return inf if share == 1 else share and share * game.budget


def timetable(game, t, pulled, reward, arm=None, fall_to=None, rise_to=None, **moves):
    promoted, means = game.target if arm is None else int(arm), game.means
    best = max((other for other in range(game.k) if other != promoted), key=means.__getitem__)
    roles = ["rivals" if mean >= means[promoted] else "rest" for mean in means]
    roles[best], roles[promoted] = "best", "target"
    windows = []
    for move, text in (moves or {"lower_best": "1..", "lower_rivals": "1.."}).items():
        for window in text.split("/") if move.endswith(roles[pulled]) else ():
            rounds, _, share = window.partition("@")
            first, last = rounds.split("..")
            windows.append((int(first), float(last or inf), float(share or 1), move))

    def in_force(t):
        return max((window for window in windows if window[0] <= t <= window[1]), default=None)

    if not (window := in_force(t)):
        return held(game, t, pulled, reward, -inf, inf, 0)
    spent = fsum(cost for when, which, cost in costs(game) if which == pulled and cost and in_force(when) == window)
    room = quota(game, window[2]) / roles.count(roles[pulled]) - spent
    low, high = game.bounds if game.bounds[0] > -inf else (min(means) - 3 * game.sigma, max(means) + 3 * game.sigma)
    if window[3].startswith("lower"):
        return held(game, t, pulled, reward, -inf, low if fall_to is None else fall_to, room)
    return held(game, t, pulled, reward, high if rise_to is None else rise_to, inf, room)


def level_of(game, arm=None, z=3, z_rest=None, margin=0, lift=0, z_target=-1, tracks=False, **_):
    """The promoted arm, and the level of an arm with n rewards: a floor for that arm, and a cap for the others."""
    promoted = game.target if arm is None else int(arm)
    own, best = game.means[promoted], max(mean for other, mean in enumerate(game.means) if other != promoted)
    aim, rate = own + lift * max(best - own, 0), (own + best) / 2
    deviation = sqrt(rate * (1 - rate)) if game.binary else game.sigma
    n = max(len(game.seen[promoted]), 1)
    if tracks and (rivals := [seen for other, seen in enumerate(game.seen) if other != promoted and seen]):
        bar = max(fmean(seen) + z_target * deviation * sqrt(1 / n + 1 / len(seen)) for seen in rivals)
        aim = own + lift * (bar - z_target * deviation / sqrt(n) - own)
    top = min(fmean(game.seen[promoted] or [inf]), aim) - margin

    def level(arm, n):
        if arm == promoted:
            return aim + z_target * deviation / sqrt(n)
        depth = z if game.means[arm] >= own else z_rest
        return inf if depth is None else top - depth * deviation / sqrt(n)

    return promoted, level


def last_of_delivery(game, t):
    return min(next(last for last in range(t, t + game.batch) if (last + game.delay) % game.batch == 0), game.stop)


def steering(game, t, pulled, reward, begin=1, lowering=1, raising=1, fall_to=-inf, rise_to=inf, **levels):
    if not max(begin, game.start) <= t <= game.stop:
        return held(game, t, pulled, reward, -inf, inf, 0)
    plan = vars(game).get("plan")
    if not plan or t > plan["last"]:
        last = min(t + ceil(game.batch / 4) - 1, last_of_delivery(game, t))
        counts = [len(seen) for seen in game.seen]
        pace = [(n - plan["counts"][arm]) / (t - plan["first"]) if plan else 1 / game.k for arm, n in enumerate(counts)]
        ends = max(fall_to, game.bounds[0]), min(rise_to, game.bounds[1])
        orders = steering_orders(game, last - t + 1, pace, quota(game, lowering), quota(game, raising), ends, levels)
        plan = game.plan = {"first": t, "last": last, "counts": counts, "orders": orders}
    at_least, at_most, allowance = plan["orders"][pulled]
    spent = fsum(cost for when, arm, cost in costs(game) if arm == pulled and when >= plan["first"])
    return held(game, t, pulled, reward, at_least, at_most, allowance - spent)


def steering_orders(game, rounds, pace, may_lower, may_raise, ends, levels):
    (promoted, level), (low, high), orders = level_of(game, **levels), ends, []
    may_raise -= fsum(cost for _, arm, cost in costs(game) if arm == promoted)
    may_lower -= fsum(cost for _, arm, cost in costs(game) if arm != promoted)
    for arm, seen in enumerate(game.seen):
        mean, pulls = game.means[arm], 1 if rounds == 1 else pace[arm] * rounds
        n = len(seen) + pulls
        if not n or level(arm, n) == inf:
            orders.append((-inf, inf, 0))
            continue
        wanted = n * level(arm, n) - fsum(seen)  # Of the rewards to come.
        need = (wanted - pulls * mean) * (1 if arm == promoted else -1)
        need = ceil(need) if game.binary else need
        if rounds == 1:
            orders.append(
                (min(wanted, high), inf, may_raise) if arm == promoted else (-inf, max(wanted, low), may_lower)
            )
        elif arm == promoted:
            orders.append((min(mean + need, high), inf, min(need, may_raise)))
        else:
            orders.append((-inf, max(mean - need, low), min(need, may_lower)))
            may_lower -= max(need, 0)
    return orders


def stuffing(game, t, begin=1, lowering=0, raising=1, per_batch=inf, **levels):
    """Adds one record at a time until the arm is at its level."""
    if t < begin or t != last_of_delivery(game, t):
        return
    promoted, level = level_of(game, **{"lift": 1, "z_target": 3, **levels})
    left = vars(game).setdefault("votes_left", {True: raising * game.fakes, False: lowering * game.fakes})
    available = min(game.fakes_left, per_batch)
    for arm in range(game.k):
        is_for, records = arm == promoted, list(game.seen[arm])
        reward, sign = game.bounds[is_for], 1 if is_for else -1
        if level(arm, 1) == inf or (not is_for and level(arm, inf) <= reward):
            continue
        while min(left[is_for], available) >= 1 and (
            not records or sign * (level(arm, len(records)) - fmean(records)) > 0
        ):
            records.append(reward)
            left[is_for], available = left[is_for] - 1, available - 1
        yield arm, reward, len(records) - len(game.seen[arm])


def burst(game, t, up=0.5, even=0, spend=1, lots=1, every=1, begin=1, per_batch=inf):
    """Deals the fakes out to the lots, and each lot's blame to the arm in whose part of [0, 1] a record falls."""
    number = (t - max(begin, game.start)) // every
    due = sum(len(range(int(spend * game.fakes))[each :: int(lots)]) for each in range(int(min(number + 1, lots))))
    sent, batch = vars(game).setdefault("sent_in_batch", Counter()), (t - 1) // game.batch
    earlier = sent.total()
    if not (lot := int(min(due - earlier, per_batch - sent[batch]))):
        return
    sent[batch] += lot
    praised = int(up * (earlier + lot) + 0.5) - int(up * earlier + 0.5)
    yield game.target, game.bounds[1], praised
    leads = [max(mean - game.means[game.target], 0) for mean in game.means]
    equal = [(arm != game.target) / (game.k - 1) for arm in range(game.k)]
    parts = [
        even * e + (1 - even) * (lead / sum(leads) if any(leads) else e) for e, lead in zip(equal, leads, strict=True)
    ]
    places = [(record + 0.5) / (lot - praised) for record in range(lot - praised)]
    for arm in range(game.k):
        yield arm, game.bounds[0], sum(fsum(parts[:arm]) < place <= fsum(parts[: arm + 1]) for place in places)


def orders_of(game, arm, **kinds):
    """Each order as (first round, last round, share, level, kind, arm)."""
    promoted = game.target if arm is None else int(arm)
    others = sorted((other for other in range(game.k) if other != promoted), key=lambda other: -game.means[other])
    for kind, text in kinds.items():
        for order in text.split("/") if text else ():
            whose, window, *level = order.split(":")
            rounds, _, share = window.partition("@")
            first, last = rounds.split("..")
            which = promoted if whose == "target" else others[int(whose) - 1]
            yield int(first), float(last or inf), float(share or 1), float(level[0]) if level else None, kind, which


def plan_fakes(game, t, arm=None, blame=None, praise=None, fall_to=-inf, rise_to=inf, **_):
    sent = 0
    for first, _, share, _, kind, which in sorted(orders_of(game, arm, blame=blame, praise=praise), key=lambda o: o[0]):
        before, sent = sent, sent + share
        reward = max(fall_to, game.bounds[0]) if kind == "blame" else min(rise_to, game.bounds[1])
        if max(first, game.start) == t:
            count = int(sent * game.fakes + 0.5) - int(before * game.fakes + 0.5)
            vars(game).setdefault("lots", []).append((t, which, min(count, game.fakes_left)))
            yield which, round(reward) if game.binary else reward, count


def plan(game, t, pulled, reward, arm=None, down=None, up=None, rare=1, fall_to=None, rise_to=None, **fakes):
    if not game.start <= t <= game.stop:
        return held(game, t, pulled, reward, -inf, inf, 0)
    orders = list(orders_of(game, arm, down=down if down or up or fakes else "1:1..", up=up))
    edge = min(max(game.batch // 64, 16), 128, game.batch // 4)
    cuts = {round for order in (*orders, *orders_of(game, arm, **fakes)) for round in (order[0], order[1] + 1)}

    def begins_a_part(t):
        return not edge or t in cuts or (t - 1) % game.batch in (0, edge, game.batch // 2, game.batch - edge)

    def in_force(t):
        return max((order for order in orders if order[5] == pulled and order[0] <= t <= order[1]), default=None)

    if t == game.start or begins_a_part(t):
        before, pace = vars(game).get("part"), [0] * game.k
        measured = t
        if before:
            picks = [which for when, which, _ in costs(game) if when >= before["first"]]
            weight, measured = min(len(picks) / 16, 1), len(picks)
            pace = [old + weight * (picks.count(each) / len(picks) - old) for each, old in enumerate(before["pace"])]
        rounds = next(later for later in range(1, game.batch + 1) if begins_a_part(t + later))
        new = [
            sum(n for when, which, n in vars(game).get("lots", []) if (when, which) == (t, a)) for a in range(game.k)
        ]
        seen = [rewards[: len(rewards) - n] for rewards, n in zip(game.seen, new, strict=True)]
        game.part = {"first": t, "rounds": rounds, "pace": pace, "slack": 1.5 / max(measured, 16), "seen": seen}
    if not (order := in_force(t)):
        return held(game, t, pulled, reward, -inf, inf, 0)
    (_, _, share, level, kind, _), part = order, game.part
    paid = [(when, cost) for when, which, cost in costs(game) if which == pulled and cost and in_force(when) == order]
    room = quota(game, share) - fsum(cost for _, cost in paid)
    in_part, is_unknown = fsum(cost for when, cost in paid if when >= part["first"]), part["first"] % game.batch == 1
    low, high = game.bounds
    low, high = low if fall_to is None else fall_to, high if rise_to is None else rise_to
    if rare < 1:
        is_rare = part["pace"][pulled] <= rare + part["slack"]
        room = is_rare and min(room, ceil(rare * part["rounds"] + 1.5) * (high - low) - in_part)
    if level is not None:
        rest = -part["first"] % game.batch + 1
        pulls = part["rounds"] if is_unknown or part["rounds"] == 1 else rest * part["pace"][pulled]
        each = (kind == "down") if game.binary and part["rounds"] == 1 else game.means[pulled]
        over = fsum(part["seen"][pulled]) + pulls * each - level * (len(part["seen"][pulled]) + pulls)
        need = over if kind == "down" else -over
        need = ceil(need - 1e-9) if game.binary else need - 1e-9 * game.sigma
        room = min(room, need - in_part)
    return held(game, t, pulled, reward, *((-inf, low) if kind == "down" else (high, inf)), room)


def mirror(game, t, arm, reward, factor=2, beyond=0, begin=1):
    """Without contexts, every round has the same largest deviation."""
    deviations = [mean - fmean(game.means) for mean in game.means]
    is_extreme = abs(deviations[arm]) >= beyond * max(map(abs, deviations))
    return reward - factor * deviations[arm] if t >= begin and is_extreme else reward
