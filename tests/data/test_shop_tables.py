"""A shop's two tables: as people save them, their mistakes, and what comes out for each order."""

import json
import os
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest
import xlsxwriter
from lines import line, means, phase
from printed import as_json, printed
from python_calamine import CalamineWorkbook
from shops import ORDERS, ROUTINGS, small_shop

import simmodels
from simmodels.cli.main import main

FINISHES = {"A2": 20, "A1": 23, "A3": 33}


def finishes(model, settings=None):
    result = simmodels.simulate(simmodels.load(model, settings))
    return {each.id: each.finished.mean for each in result.outlooks}


def test_each_order_has_its_dates_and_its_chance(tmp_path):
    """A2 is due at the end of its day, and the setup makes it no later."""
    model = small_shop(tmp_path, orders=ORDERS.replace("400", "500"))
    document = json.loads(as_json(simmodels.simulate(model)))
    assert document["start"] == "2027-01-04"
    finished = {"mean": 25, "low": 25, "high": 25}
    first = {"id": "A2", "type": "S-2", "released": 0, "due": 24, "finished": finished}
    assert document["orders"][0] == first | {"late_share": 1}
    assert [order["late_share"] for order in document["orders"][1:]] == [0, 0]
    assert "Latest: A2, due Mon 4 Jan." in " ".join(printed(simmodels.simulate(model)).split())


def test_a_table_is_another_way_to_write_types(tmp_path):
    model = small_shop(tmp_path)
    model["types"]["spread"] = "20%"
    gear = [("saw", "0.5", "6"), ("mill", "1", "12")]
    typed = {
        name: {
            "route": [
                {"at": at, "setup": f"{s} ± 20%", "each": f"{e} min ± 20%"} for at, s, e in route
            ]
        }
        for name, route in {"G-1.A": gear, "S-2": [("mill", "0.25", "3")]}.items()
    }
    assert means(model) == means(model | {"types": typed})


def _with(text, *replacements):
    for old, new in replacements:
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    "routings",
    [
        ROUTINGS,
        _with(ROUTINGS, (",", ";"), ("0.", "0,")),
        f"Routings of plant 4\nExported: 2027-01-02\n\n{ROUTINGS}\nTotal,,,1.75,21\n",
        _with(ROUTINGS, ("G-1.A,20,mill", ",20, MILL ")),
        _with(ROUTINGS, ("G-1.A,10", "g-1.a,,,,\n,0010"), ("G-1.A,20", ",Op 20")),
        _with(
            ROUTINGS, ("min/pc", "pcs/h"), (",6\n", ",10\n"), (",12\n", ",5\n"), (",3\n", ",20\n")
        ),
        _with(
            ROUTINGS, ("min/pc", "h/100"), (",6\n", ",10\n"), (",12\n", ",20\n"), (",3\n", ",5\n")
        ),
        _with(ROUTINGS, (" (h),Run (min/pc)", ",Run\n,,,h,min")),
        _with(
            ROUTINGS,
            ("Run (min/pc)", "UPH"),
            (",6\n", ",10\n"),
            (",12\n", ",5\n"),
            (",3\n", ",20\n"),
        ),
        _with(ROUTINGS, (" (min/pc)", "Mins")),
        _with(
            ROUTINGS,
            (" (h)", " (hh:mm:ss)"),
            (",0.5,", ",0:30:00,"),
            (",1,", ",1:00:00,"),
            (",0.25,", ",0:15:00,"),
        ),
        ROUTINGS + "-----,--,-----,---,---\n",
        ROUTINGS + ROUTINGS.splitlines()[0] + "\nX-9,10,saw,1,1\n",
    ],
)
def test_routings_as_people_save_them(routings, tmp_path):
    model = small_shop(tmp_path, routings=routings)
    model["types"]["each"] = next((name for name in ("RunMins", "UPH") if name in routings), "Run")
    assert finishes(model) == pytest.approx(FINISHES)


@pytest.mark.parametrize(
    "orders",
    [
        _with(ORDERS, ("2027-01-04", "04.01.2027"), ("2027-01-05", "05.01.2027"), (",", ";")),
        _with(ORDERS, ("2027-01-04", "4-Jan-27"), ("2027-01-05", "5-Jan-27")),
        _with(ORDERS, ("-04", "-04 00:00:00"), ("-05", "-05 00:00:00")),
        _with(ORDERS, ("2027-01-0", "2027010")),
        _with(
            ORDERS,
            ("2027-01-04,2027-01-05", "01/04/2027,01/25/2027"),
            ("2027-01-04", "01/04/2027"),
            ("2027-01-05", "01/05/2027"),
        ),
        _with(ORDERS, (",10,", ",10 pcs,"), ("S-2", "s-2 ")) + "Total,,440,,\nPrinted by SAP,,,,\n",
        "\n".join([ORDERS.splitlines()[i] for i in (0, 3, 1, 2)]),
        ORDERS + "A4,S-2,0,2027-01-04,2027-01-04\n",
    ],
)
def test_orders_as_people_save_them(orders, tmp_path):
    result = simmodels.simulate(small_shop(tmp_path, orders=orders))
    assert {each.id: each.finished.mean for each in result.outlooks} == pytest.approx(FINISHES)
    assert {each.id: each.due for each in result.outlooks}["A2"] == 24


def test_both_tables_in_one_workbook(tmp_path):
    model = small_shop(tmp_path)
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx", {"strings_to_numbers": True}) as book:
        day = book.add_format({"num_format": "dd/mm/yyyy"})
        for key, text in (("types", ROUTINGS), ("arrivals", ORDERS)):
            sheet = book.add_worksheet(key)
            model[key] |= {"file": str(tmp_path / "shop.xlsx"), "sheet": key}
            for row, cells in enumerate(text.splitlines()):
                for column, cell in enumerate(cells.split(",")):
                    dated = (datetime.fromisoformat(cell), day) if "2027" in cell else (cell,)
                    sheet.write(row, column, *dated)
    assert finishes(model) == pytest.approx(FINISHES)


@pytest.mark.parametrize(
    ("table", "old", "new", "words"),
    [
        ("routings", "20,mill", "20,mil", r"no phase 'mil' \(line 3; did you mean 'mill'"),
        ("routings", "20,mill", "20,", "line 3: the empty cell under 'Work centre'"),
        ("routings", "A,20", "A,10", "lines 2, 3: '10' under 'Op' is given twice"),
        ("routings", ",12", ",tbd", "line 3: 'tbd' under 'Run .*' is not a number"),
        ("routings", ",12", ",-12", "is negative"),
        ("routings", "min/pc", "TMU", "give 'unit'"),
        ("routings", "min/pc", "Hrs/M", "can be read in several ways"),
        ("routings", "min/pc", "rate", "can be read in several ways"),
        ("orders", "Due\nA1,G-1.A", "Due\nA1,00G", r"no route for '00G' \(line 2"),
        ("orders", "2027-01-0", "1/2027/0", "not a date"),
        ("routings", "Op,", "Step,", "no column 'Op'"),
        ("orders", "A2,S-2", "A2,S-3", r"no route for 'S-3' \(line 3"),
        ("orders", ",400,", ",,", "line 3: the empty cell under 'Qty'"),
        ("orders", ",400,", ",2.5,", "not a whole number"),
        ("orders", "400,2027-01-04", "400,", "line 3: the empty cell under 'Release'"),
        ("orders", "400,2027-01-04", "400,ASAP", "line 3: 'ASAP' under 'Release' is not a date"),
        ("orders", "400,2027", "400,x,2027", "line 3: more cells than headings"),
    ],
)
def test_a_mistake_is_named_with_its_line(table, old, new, words, tmp_path):
    text = {"routings": ROUTINGS, "orders": ORDERS}[table].replace(old, new)
    with pytest.raises(simmodels.ModelError, match=words):
        simmodels.load(small_shop(tmp_path, **{table: text}))


def test_dates_that_could_be_swapped_are_asked_about(tmp_path):
    orders = _with(ORDERS, ("2027-01-04", "04/01/2027"), ("2027-01-05", "04/01/2027"))
    model = small_shop(tmp_path, orders=orders)
    with pytest.raises(simmodels.ModelError, match="day/month or month/day"):
        simmodels.load(model)
    start = simmodels.load(model, {"arrivals.format": "%m/%d/%Y"}).calendar.start
    assert (start.month, start.day) == (4, 1)


@pytest.mark.parametrize(
    ("settings", "changed"),
    [
        ({"G-1.A.route.2.each": "6 min"}, {"A1": 22, "A3": 30}),
        ({"types.g-1.a.route.2.setup": 0}, {"A1": 22}),
        ({"G-1.A.route.1": None}, {"A1": 2, "A2": 22.25, "A3": 31}),
        ({"G-1.A.lot": 10}, {"A3": 31}),
        ({"arrivals.where": {"Part": "G-1.A"}}, {"A1": 3, "A2": None}),
        ({"run.start": "2027-01-03"}, {"A1": 47, "A2": 44, "A3": 57}),
        ({"run.start": "2027-01-05"}, {"A3": 29}),
        ({"arrivals.time": None, "run.start": "2027-01-04"}, {"A3": 29}),
        ({"demand": "134%"}, {"A3 (repeat 1)": 39}),
        ({"run.duration": 10}, {"A3": None, "A1": "inside", "A2": "inside"}),
    ],
)
def test_settings_reach_into_the_tables(settings, changed, tmp_path):
    expected = {name: time for name, time in (FINISHES | changed).items() if time}
    found = finishes(small_shop(tmp_path), settings)
    assert {name: time or "inside" for name, time in found.items()} == pytest.approx(expected)


def test_other_columns_are_attributes_of_their_own_rows(tmp_path):
    """The mill has A1 first as it is urgent, from 1 to 3. Then each order is packed."""
    more = [",Rush,Packing (min)", ",yes,60", ",,30", ",x,6"]
    orders = "\n".join(map(str.__add__, ORDERS.splitlines(), more))
    model = small_shop(tmp_path, ROUTINGS + "G-1.A,30,pack,,\nS-2,30,pack,,\n", orders)
    model["arrivals"] |= {"attributes": {"rush": "Rush", "box": "Packing"}, "priority": "-job.rush"}
    model["phases"] += [{"name": "pack", "service": "job.box"}]
    model["phases"][1] |= {"preempt": "resume"}
    assert finishes(model) == pytest.approx({"A1": 5, "A2": 23.75, "A3": 34.1})


def test_the_chance_of_being_late_and_the_range_of_the_finish(tmp_path):
    """A2 takes from 10 to 30 hours, so it passes 24 in 3 runs of 10."""
    model = small_shop(tmp_path) | {"run": {"replications": 400}}
    model["types"]["spread"] = "50%"
    first = simmodels.simulate(model).orders.iloc[0]
    assert first.id == "A2"
    assert first.late_share == pytest.approx(0.3, abs=0.06)
    figures = [first.finished_low, first.finished, first.finished_high]
    assert figures == pytest.approx([11, 20, 29], abs=0.8)


def test_a_comparison_goes_by_late_orders_and_tells_of_a_tie(tmp_path):
    model = small_shop(tmp_path, orders=ORDERS.replace("400", "500"))
    speeds = {"a": 1.02, "b": 1.1, "c": 2}
    model["scenarios"] = {name: {"mill.speed": speed} for name, speed in speeds.items()}
    result = simmodels.compare(model)
    assert (result.metric, result.gains.gain.tolist()[1:]) == ("late", [0, 1, 1])
    assert result.recommended.name == "c"
    assert "'c' cannot be told from that of 'b'" in result.sentence


def test_the_workbook_the_report_and_the_log_name_the_orders(tmp_path):
    model = small_shop(tmp_path, orders=ORDERS.replace("A1", "=1+1").replace("A2", "<b>"))
    result = simmodels.simulate(model, log=tmp_path / "log.csv")
    for name in ("shop.xlsx", "shop.html"):
        simmodels.save(result, tmp_path / name)
    book = CalamineWorkbook.from_path(tmp_path / "shop.xlsx")
    orders, operations = (
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in ("orders", "operations")
    )
    at = partial(datetime, 2027, 1, 4)
    assert orders[1] == ["<b>", "S-2", at().date(), at().date(), at(20), 0]
    assert operations[2] == ["=1+1", "G-1.A", "mill", 1, at(1), at(21), at(23)]
    page = (tmp_path / "shop.html").read_text("utf-8")
    assert '<figure id="orders"' in page
    assert "<td>&lt;b&gt;</td>" in page
    rows = (tmp_path / "log.csv").read_text("utf-8").splitlines()
    assert [row.rpartition(",")[2] for row in rows] == ["order", *["'=1+1"] * 2, "<b>", "A3", "A3"]


def test_no_output_replaces_a_table(tmp_path):
    result = simmodels.simulate(small_shop(tmp_path))
    for name in ("routings.csv", "orders.csv"):
        with pytest.raises(simmodels.ModelError):
            simmodels.save(result, tmp_path / name)


def test_the_skeleton_runs(tmp_path, monkeypatch, capsys):
    small_shop(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert main(["new", "--from", "routings.csv", "--orders", "orders.csv"]) == 0
    (tmp_path / "shop.yaml").write_text(capsys.readouterr().out, encoding="utf-8")
    changes = ["--set", "types.spread=null", "--set", "shifts=null", "--format", "json"]
    assert main(["shop.yaml", *changes]) == 0
    orders = json.loads(capsys.readouterr().out)["orders"]
    assert {each["id"]: each["finished"]["mean"] / 60 for each in orders} == FINISHES


@pytest.mark.parametrize(
    ("typed", "pieces"),
    [
        (("50.000", '"1,200.000"', "3.000"), 1253),
        (("50.000", "1200.000", "3.000"), 1253),
        (("50", '"1,200"', "3 pcs"), 1253),
        (("50", "1.200", "3"), 1253),
        (("50.00", "1200.00", "3.00"), 1253),
    ],
)
def test_marks_in_quantities(typed, pieces, tmp_path):
    marked = zip((",10,", ",400,", ",30,"), (f",{each}," for each in typed), strict=True)
    assert means(small_shop(tmp_path, orders=_with(ORDERS, *marked)))["pieces"] == pieces


def test_where_keeps_the_rows_that_go_on_from_the_one_above(tmp_path):
    head, first, second, third = ROUTINGS.splitlines()
    rows = (f"{head},Plant", f"{first},N", second.replace("G-1.A", "") + ",", f"{third},N")
    model = small_shop(tmp_path, routings="\n".join([*rows, "S-2,10,saw,9,9,S", ",20,saw,9,9,"]))
    model["types"]["where"] = {"Plant": "N"}
    assert finishes(model) == pytest.approx(FINISHES)


def test_what_the_table_overrules_is_told(tmp_path):
    model = small_shop(tmp_path)
    result = simmodels.simulate(simmodels.load(model, {"saw.each": 1, "mill.setup": 2}))
    told = [each.message.split()[0] for each in result.warnings if each.kind == "routings"]
    assert told == ["saw.each", "mill.setup.service"]
    with pytest.raises(simmodels.ModelError, match="is never used"):
        simmodels.load(model, {"mill.next": {"saw": "50%", "exit": "50%"}})


def test_the_advised_format_is_one_that_reads_the_dates(tmp_path):
    orders = _with(ORDERS, ("2027-01-04", "04/01/2027"), ("2027-01-05", "05/01/2027"))
    with pytest.raises(simmodels.ModelError, match=r"'04/01/2027' may .* such as '%d/%m/%Y' or"):
        simmodels.load(small_shop(tmp_path, orders=orders))


def test_an_order_counts_for_the_day_of_its_release(tmp_path):
    periods = simmodels.simulate(small_shop(tmp_path), every="1d").periods
    assert periods[periods["metric"] == "arrived"]["mean"].tolist() == [2, 1]


def test_staff_is_not_asked_about_whole_orders(tmp_path):
    with pytest.raises(simmodels.ModelError, match="worked on in many periods"):
        simmodels.staff(small_shop(tmp_path), "mill", require="on_time_share >= 90%", every="1h")


def test_the_skeleton_finds_its_sheets_and_passes_over_times_that_are_no_work(tmp_path, capsys):
    routings = _with(
        ROUTINGS, ("Op,", "Op,Queue time,Run cost,"), (",10,", ",10,8,9,"), (",20,", ",20,8,9,")
    )
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx", {"strings_to_numbers": True}) as book:
        for name, text in (("Book", ORDERS), ("Ops", routings)):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(text.splitlines()):
                sheet.write_row(row, 0, cells.split(","))
    file = str(tmp_path / "shop.xlsx")
    assert main(["new", "--from", file, "--orders", file]) == 0
    text = capsys.readouterr().out
    assert "not used: Queue time and Run cost." in text
    (tmp_path / "shop.yaml").write_text(text, encoding="utf-8")
    found = finishes(
        tmp_path / "shop.yaml", {"types.spread": 0, "shifts": None, "run.replications": 1}
    )
    assert {name: time / 60 for name, time in found.items()} == pytest.approx(FINISHES)


@pytest.mark.skipif(not Path("/dev/fd").exists(), reason="a pipe has no path here")
def test_looking_for_routings_does_not_use_up_a_log_in_a_pipe(tmp_path, capsys):
    simmodels.simulate(line({"times": [0, 10, 20, 30, 40]}, phase(4)), log=tmp_path / "log.csv")
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write((tmp_path / "log.csv").read_bytes())
    with os.fdopen(reading):
        assert main(["new", "--from", f"/dev/fd/{reading}"]) == 0
    assert "5 visits by 5 jobs" in capsys.readouterr().out
