"""Small shops as files, and a dispatcher that shares no code with the package."""

import csv
from dataclasses import dataclass, field
from datetime import datetime, timedelta

MONDAY = datetime(2027, 1, 4)
DAY = 24  # the dispatcher goes hour by hour

ROUTINGS = """Part,Op,Work centre,Setup (h),Run (min/pc)
G-1.A,10,saw,0.5,6
G-1.A,20,mill,1,12
S-2,10,mill,0.25,3
"""
ORDERS = """Order,Part,Qty,Release,Due
A1,G-1.A,10,2027-01-04,2027-01-05
A2,S-2,400,2027-01-04,2027-01-04
A3,G-1.A,30,2027-01-05,2027-01-05
"""


def small_shop(folder, routings=ROUTINGS, orders=ORDERS):
    """Writes the two tables, and gives their model.

    By hand: the mill has A2 until 20, and A1 from then until 23, with a setup. A3 is sawn from 24
    to 27 and milled until 33, with no setup.
    """
    for name, text in (("routings.csv", routings), ("orders.csv", orders)):
        (folder / name).write_text(text, encoding="utf-8")
    columns = {"type": "Part", "order": "Op", "at": "Work centre", "setup": "Setup", "each": "Run"}
    of_orders = {"id": "Order", "type": "Part", "time": "Release", "due": "Due", "size": "Qty"}
    return {
        "time_unit": "h",
        "types": {"file": str(folder / "routings.csv"), **columns},
        "arrivals": {"file": str(folder / "orders.csv"), **of_orders},
        "phases": [{"name": "saw"}, {"name": "mill"}],
        "run": {"replications": 1},
    }


@dataclass
class Shop:
    """All times are whole hours. A route has the centre, the setup and the time for each piece."""

    routes: dict
    orders: list  # the id, part, pieces, release and due date of each
    channels: dict
    rules: dict
    lot: int | None
    hours: tuple | None  # from and to, on weekdays


RULES = {
    "earliest_due": lambda lot, now: lot.due,
    "least_slack": lambda lot, now: lot.due - now - lot.work_left,
    "-job.work_left": lambda lot, now: -lot.work_left,
    "(job.due - now) / job.work_left": lambda lot, now: (lot.due - now) / lot.work_left,
}


def random_shop(dice):
    centres = [f"M.{k}" for k in range(dice.randint(1, 4))]
    routes = {
        f"P{k}.x": [
            (dice.choice(centres), dice.randint(0, 2), dice.randint(1, 2))
            for _ in range(dice.randint(1, 4))
        ]
        for k in range(dice.randint(1, 4))
    }
    releases = [dice.choice([0, 0, 8, 24, 30, 96]) for _ in range(dice.randint(2, 12))]
    orders = [
        (f"O{k}", dice.choice(list(routes)), dice.randint(1, 5), time, time + dice.randint(1, 80))
        for k, time in enumerate(releases)
    ]
    channels = {centre: dice.choice([1, 1, 2, 3]) for centre in centres}
    rules = {centre: dice.choice(list(RULES)) for centre in centres}
    return Shop(
        routes, orders, channels, rules, dice.choice([None, 2]), dice.choice([None, (8, 16)])
    )


def as_model(shop, folder):
    """Writes a shop's tables, and gives its model."""

    def stamp(hours):
        return f"{MONDAY + timedelta(hours=hours):%Y-%m-%d %H:%M}"

    model = small_shop(folder)
    with (folder / "routings.csv").open("w", newline="") as file:
        rows = [
            (part, 10 * number, centre, setup, 60 * each)
            for part, route in shop.routes.items()
            for number, (centre, setup, each) in enumerate(route, 1)
        ]
        csv.writer(file).writerows([ROUTINGS.splitlines()[0].split(","), *reversed(rows)])
    with (folder / "orders.csv").open("w", newline="") as file:
        # A due date of 0:00 would be taken for a day, were it the only kind.
        rows = [(*named, stamp(release), stamp(due + 0.5)) for *named, release, due in shop.orders]
        csv.writer(file).writerows([ORDERS.splitlines()[0].split(","), *rows])
    model["phases"] = [
        {"name": name, "channels": shop.channels[name], "pick": "first"}
        | {"discipline": {"lowest": rule} if "." in rule else rule}
        for name, rule in shop.rules.items()
    ]
    model["arrivals"]["lot"] = shop.lot
    model["run"]["start"] = "2027-01-04"
    if shop.hours:
        model["shifts"] = {"Mon-Fri": "{}:00-{}:00".format(*shop.hours), "at_end": "pause"}
    return model


@dataclass(eq=False)
class Lot:
    order: str
    part: str
    pieces: int
    due: float
    ahead: list  # the operations that are left, each with its number
    entry: int = 0

    @property
    def work_left(self):
        return self.pieces * sum(each for _, (_, _, each) in self.ahead)


@dataclass
class Machine:
    lot: Lot | None = None
    hours_left: int = 0
    set_for: tuple | None = None


@dataclass
class Dispatcher:
    """Goes through the hours one by one. In each: finish, release, choose, and work."""

    shop: Shop
    entries: int = 0
    queues: dict = field(default_factory=dict)
    finished: dict = field(default_factory=dict)

    def finishes(self):
        """When each order is finished."""
        shop = self.shop
        self.queues = {centre: [] for centre in shop.channels}
        machines = {c: [Machine() for _ in range(count)] for c, count in shop.channels.items()}
        everywhere = [machine for group in machines.values() for machine in group]
        last_release = max(order[3] for order in shop.orders)
        now = 0
        while now <= last_release or any(self.queues.values()) or any(m.lot for m in everywhere):
            done = [machine for machine in everywhere if machine.lot and not machine.hours_left]
            for machine in sorted(done, key=lambda machine: machine.lot.entry):
                machine.lot.ahead.pop(0)
                self.send(machine.lot, now)
                machine.lot = None
            self.release(now)
            if not shop.hours or (now // DAY % 7 < 5 and now % DAY in range(*shop.hours)):
                for centre, group in machines.items():
                    for machine in group:
                        self.work(centre, machine, now)
            now += 1
        return self.finished

    def release(self, now):
        for order, part, pieces, release, due in self.shop.orders:
            lot = self.shop.lot or pieces
            for first in range(0, pieces, lot) if release == now else ():
                route = list(enumerate(self.shop.routes[part]))
                self.send(Lot(order, part, min(lot, pieces - first), due + 0.5, route), now)

    def send(self, lot, now):
        if not lot.ahead:
            self.finished[lot.order] = now
            return
        lot.entry = self.entries = self.entries + 1
        self.queues[lot.ahead[0][1][0]].append(lot)

    def work(self, centre, machine, now):
        queue = self.queues[centre]
        if not machine.lot and queue:
            rule = RULES[self.shop.rules[centre]]
            lot = machine.lot = min(queue, key=lambda lot: (rule(lot, now), lot.entry))
            queue.remove(lot)
            number, (_, setup, each) = lot.ahead[0]
            is_ready = machine.set_for in (None, (lot.part, number))
            machine.hours_left = each * lot.pieces + (0 if is_ready else setup)
            machine.set_for = (lot.part, number)
        if machine.lot:
            machine.hours_left -= 1
