"""Random lines that mix the features, with ties and zero times everywhere."""

from contextlib import suppress

from lines import line, phase

import simmodels
from simmodels.model.line.disciplines import DISCIPLINES

DURATION = 30


def random_law(dice, times=(0, 1, 2, 3, 5)):
    values = dice.choices(times, k=dice.randint(1, 3))
    values += [] if any(values) else [1]
    return {"dist": dice.choice(["sequence", "table"]), "values": values}


def _route(dice, names, k):
    """Some jobs always go onward, so that every phase is reached and has a way out."""
    onward, other = [*names, "exit"][k + 1], dice.choice([*names, "exit"])
    if other == onward:
        return onward
    if names[k] < other != "exit" and dice.random() < 0.5:
        return {"shortest": [onward, other]}
    return {onward: 0.5, other: 0.5}


def _phase(dice, names, k, types):
    channels = dice.choice([1, 1, 2, 3, "unlimited"])
    choices = {
        "next": _route(dice, names, k),
        "when_full": "lose",
        "discipline": dice.choice([n for n, d in DISCIPLINES.items() if not d.uses_due][1:]),
        "patience": random_law(dice),
        "pick": "first",
        "needs": dice.choice([{"crane": 1}, {"crane": 2}, {"crane": 1, "crew": 1}, {"crew": 1}]),
        "by_type": {
            dice.choice(types): dice.choice(
                [{"service": random_law(dice)}, {"patience": random_law(dice)}, {"next": "exit"}]
            )
        },
    }
    if channels != "unlimited":
        on = [dice.randint(1, channels), dice.randint(0, channels), 0]
        dice.shuffle(on)
        choices |= {
            "preempt": dice.choice(["resume", "restart"]),
            "breakdowns": {
                "uptime": random_law(dice),
                "repair": random_law(dice),
                "clock": dice.choice(["busy", "calendar"]),
            },
            "shifts": {
                "period": dice.choice([6, 10]),
                "from": dict(zip((0, 2, 5), on, strict=True)),
                "at_end": dice.choice(["finish", "pause", "clear"]),
            },
        }
    chosen = {key: value for key, value in choices.items() if dice.random() < 0.35}
    if channels != "unlimited" and dice.random() < 0.1:
        chosen["by_channel"] = [{"service": random_law(dice)} for _ in range(channels)]
    return phase(random_law(dice), channels, dice.choice([0, 0, 1, 2, "unlimited"]), **chosen)


def _source(dice, name, at):
    kinds = [
        {"interval": random_law(dice)},
        {"interval": random_law(dice), "batch": {"dist": "table", "values": [1, 3]}},
        {"times": sorted(dice.choices(range(12), k=8))},
        {"population": dice.randint(1, 5)},
        {"saturated": True, "count": 12},
        {"rate": {"period": 10, "from": {0: 0, 4: 1}}},
    ]
    return {"type": name, "at": at, "priority": dice.randint(0, 2), **dice.choice(kinds)}


def network(dice):
    names, types = list("abc"[: dice.randint(1, 3)]), list("xyz"[: dice.randint(1, 3)])
    sources = [_source(dice, name, dice.choice(names) if name != "x" else "a") for name in types]
    phases = [_phase(dice, names, k, types) for k in range(len(names))]
    model = line(sources, *phases, duration=DURATION, seed=dice.randint(0, 9))
    return model | {"resources": {"crane": 2, "crew": 1}}


def _amount(dice):
    return dice.choice([1, 1, 1, 2, {"dist": "table", "values": [0, 1, 2]}])


def random_units(dice):
    choices = {
        "takes": {dice.choice(["card", "card", "parts", "crane"]): _amount(dice)},
        "needs": {dice.choice(["crane", "crew"]): 1},
        "gives": {dice.choice(["card", "parts", "parts"]): _amount(dice)},
        "priority": dice.randint(0, 2),
    }
    return {key: value for key, value in choices.items() if dice.random() < 0.4}


def _cause(dice, for_unit=False):
    cause = {"uptime": random_law(dice, (1, 2, 3, 5)), "repair": random_law(dice)}
    if for_unit:
        return cause | {"job": dice.choice(["finish", "resume"])}
    cause["clock"] = dice.choice(["busy", "calendar", "jobs"])
    cause["job"] = dice.choice(["resume", "restart", "requeue", "scrap", "finish"])
    return cause | dice.choice([{}, {"needs": {"crew": 1}}])


def _additions(dice, typed):
    """Changes, each as the settings that make it. Some will not go with the rest."""
    names = [each["name"] for each in typed["phases"]]
    shifts = {"period": 7, "from": {0: "all", 4: dice.randint(0, 1)}}
    yield {
        "resources.crew": {"shifts": shifts | {"at_end": dice.choice(["finish", "pause", "clear"])}}
    }
    yield {"resources.crane": {"units": 2, "breakdowns": _cause(dice, for_unit=True)}}
    yield {"resources.card": {"units": 3, "order": "first_fit"}}
    yield {"resources.card": {"units": 3, "shifts": shifts}}
    yield {"demand": dice.choice(["50%", "150%"])}
    if dice.random() < 0.3:
        yield {dice.choice([f"{names[-1]}.channels", "resources.crane.units", "x.rate"]): 0}
    yield {"x.type": dice.choice([{"x": 0.5, "w": 0.5}, {"dist": "sequence", "values": [*"xxw"]}])}
    for k, name in enumerate(names):
        chore = {"service": random_law(dice)} | dice.choice(
            [{}, {"needs": {"crew": 1}}, random_units(dice)]
        )
        batch = {"size": dice.randint(1, 3), "same_type": dice.random() < 0.3}
        batch |= dice.choice([{}, {"wait": 2}, {"min": 1}, {"combine": True}])
        yield {f"{name}.{key}": value for key, value in random_units(dice).items()}
        yield {f"{name}.{key}": value for key, value in random_units(dice).items()}
        yield {f"{name}.setup": chore}
        yield {f"{name}.cleanup": chore}
        yield {f"{name}.breakdowns": [_cause(dice) for _ in range(dice.randint(1, 2))]}
        yield {f"{name}.shifts": shifts | {"at_end": "requeue"}}
        yield {f"{name}.batch": batch, f"{name}.queue": dice.choice([3, 4, "unlimited"])}
        yield {f"{name}.split": {"into": 2, "separate": dice.random() < 0.5}}
        if later := names[k + 1 :]:
            yield {f"{name}.split": 2, f"{dice.choice(later)}.join": True}
            yield {f"{name}.split": 3, f"{name}.takes.crane": 1, f"{later[0]}.needs.crane": 1}
            yield {f"{later[0]}.batch": {"size": 2, "combine": True}, f"{later[0]}.queue": 2}
            yield {f"{name}.next": {"all": [later[0], later[-1]]}, f"{later[-1]}.join": True}


def plant(dice):
    """A valid model with units, steps and groups too."""
    while True:
        typed = network(dice) | {"stocks": {"parts": {"start": 3, "capacity": dice.choice([3, 9])}}}
        typed["resources"]["card"] = 3
        for each in typed["phases"]:
            if dice.random() < 0.3:
                steps = [
                    {"name": f"s{i}", "service": random_law(dice)} | random_units(dice)
                    for i in range(2)
                ]
                each |= {"steps": steps}
                each.pop("needs", None)
                del each["service"]
        try:
            model = simmodels.load(typed)
            break
        except simmodels.ModelError:
            continue
    for settings in _additions(dice, typed):
        if dice.random() < 0.3:
            with suppress(simmodels.ModelError):
                model = simmodels.load(model, settings)
    return model


def _shop_changes(dice, model):
    """As `_additions`, for pieces, lots, due dates and the rules that go by them."""
    types = model.types
    for number in range(1, len(model.streams) + 1):
        yield {f"arrivals.{number}.lot": dice.choice([1, 2])}
        yield {f"arrivals.{number}.priority": dice.choice(["job.size", "floor(job.due) - 3"])}
    names = list(model.phases_by_name)
    stops = [{"at": dice.choice(names), "setup": dice.choice([0, 1, 2])} for _ in range(3)]
    yield {f"types.{dice.choice(types)}.route": stops}
    for each in model.phases:
        name = each.name
        channels = range(0 if each.is_delay else int(each.channels))
        by_state = {"lowest": dice.choice(["job.size * in_system - job.age", "-job.work_left"])}
        skills = [{"types": dice.sample(types, dice.randint(1, len(types)))} for _ in channels]
        for _ in range(2):
            yield {f"{name}.discipline": dice.choice(["earliest_due", "least_slack", by_state])}
            yield {f"{name}.by_channel": [*skills[1:], {}]}
        yield {f"{name}.by_channel": [{"speed": dice.choice([0.5, 1, 2])} for _ in channels]}
        yield {f"{name}.each": random_law(dice, (0, 1))}
        yield {f"{name}.preempt": dice.choice(["scrap", "resume", "restart"])}
        yield {f"{name}.batch": {"size": 2, "same_type": True, "wait": 2}, f"{name}.queue": 4}
        yield {f"{name}.patience": "job.size - 1"}
        yield {f"{name}.priority": "job.due"}
        yield {f"{name}.split": {"into": "ceil(job.size / 2)", "separate": dice.random() < 0.5}}


def shop_plant(dice):
    """A valid plant whose jobs have sizes and due dates."""
    model = plant(dice) if dice.random() < 0.5 else None
    while model is None:
        with suppress(simmodels.ModelError):
            model = simmodels.load(network(dice))
    for number in range(1, len(model.streams) + 1):
        due = dice.choice([random_law(dice), "2 * job.size"])
        size = random_law(dice, (1, 2, 3))
        model = simmodels.load(
            model, {f"arrivals.{number}.size": size, f"arrivals.{number}.due": due}
        )
    for settings in _shop_changes(dice, model):
        if dice.random() < 0.3:
            with suppress(simmodels.ModelError):
                model = simmodels.load(model, settings)
    return model
