"""The workbook of --out: its first sheet, its tables, and how their cells are shown."""

import csv
import re
import zipfile
from xml.etree import ElementTree

import pytest
from lines import CONFIGS, exponential, line, phase
from python_calamine import CalamineWorkbook

import simmodels
from simmodels.cli.main import main
from simmodels.output.cells import column_of_means, with_limits
from simmodels.output.design.assumptions import line_assumptions
from simmodels.output.repeating import to_yaml
from simmodels.output.workbook import sheets

# A job comes every 10 min and stays 6 min. From 10 to 610 min, 60 are served.
CLOCKWORK = {
    "time_unit": "min",
    "arrivals": {"interval": 10},
    "phases": [{"name": "saw", "service": 5}, {"name": "oven", "channels": 2, "service": 1}],
    "run": {"duration": 600, "warmup": 10, "replications": 2, "seed": 7},
    "costs": {"saw.channel_time": "30/h"},
}


class Book:
    def __init__(self, path):
        self.path = path
        book = CalamineWorkbook.from_path(path)
        self.sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }

    def records(self, sheet):
        header, *rows = self.sheets[sheet]
        return [dict(zip(header, row, strict=True)) for row in rows]

    def column(self, sheet, heading):
        return [record[heading] for record in self.records(sheet)]

    def told(self, words):
        """The cells after these words on the first sheet, in the last row that begins so."""
        rows = [row for row in self.sheets["answer"] if row[0] == words]
        return [cell for cell in rows[-1][1:] if cell != ""]

    def text(self):
        return "\n".join(str(cell) for row in self.sheets["answer"] for cell in row)

    def xml(self, sheet):
        with zipfile.ZipFile(self.path) as parts:
            number = list(self.sheets).index(sheet) + 1
            return parts.read(f"xl/worksheets/sheet{number}.xml").decode()

    def pattern(self, sheet, cell):
        with zipfile.ZipFile(self.path) as parts:
            styles = ElementTree.fromstring(parts.read("xl/styles.xml"))
        style = int(re.search(rf'<c r="{cell}" s="(\d+)"', self.xml(sheet))[1])
        number = styles.find("{*}cellXfs")[style].get("numFmtId")
        return styles.find(f"{{*}}numFmts/*[@numFmtId='{number}']").get("formatCode")

    @property
    def width(self):
        return max(len(rows[0]) for rows in self.sheets.values())


@pytest.fixture
def book_of(tmp_path):
    def save(result):
        simmodels.save(result, tmp_path / "book.xlsx")
        return Book(tmp_path / "book.xlsx")

    return save


@pytest.fixture
def both_files(tmp_path):
    """The workbook and the CSV that one command gives."""

    def run(command, model, *options):
        (tmp_path / "model.yaml").write_text(to_yaml(model), encoding="utf-8")
        for name in ("out.xlsx", "out.csv"):
            main([command, str(tmp_path / "model.yaml"), *options, "--out", str(tmp_path / name)])
        rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines())
        return Book(tmp_path / "out.xlsx"), list(rows)

    return run


def test_a_run_opens_on_its_answer_and_assumptions(book_of):
    book = book_of(simmodels.simulate(CLOCKWORK))
    assert next(iter(book.sheets)) == "answer"
    assert "6 jobs per hour" in book.text()
    assert book.told("output per hour") == pytest.approx([6])
    assert book.told("mean lead time (min)")[0] == pytest.approx(6)
    assert book.told("jobs") == ["one every 10 min"]
    assert book.told("oven") == [2, "unlimited", "1 min"]
    assert book.told("saw: a channel's time, unless it is off") == ["30/h"]
    assert book.told("length of a run") == ["10 h"]
    assert book.told("seed")[0].startswith("7;")
    assert all(book.told(name) for name in list(book.sheets)[1:])
    assert book.column("phases", "working (%)") == pytest.approx([0.5, 0.05])
    assert book.pattern("phases", "B2").endswith("%")
    served = [row for row in book.records("replications") if row["metric"] == "served"]
    assert [(row["replication"], row["value"]) for row in served] == [(1, 60), (2, 60)]
    for part in ('state="frozen"', "<autoFilter", 'fitToPage="1"', 'customWidth="1"'):
        assert part in book.xml("results")


def test_the_same_result_gives_the_same_bytes_and_tells_its_warnings(book_of):
    result = simmodels.simulate(line({"interval": 1}, phase(2), duration=50))
    first = book_of(result).path.read_bytes()
    book = book_of(result)
    assert book.path.read_bytes() == first
    assert result.warnings[0].message in book.text()


def test_names_stay_text_and_numbers_stay_numbers(book_of):
    names = ["=1+1", "<r><t>x</t></r>", "{=1+1}", "_洗浄 цех"]
    phases = [{"name": name, "service": 1} for name in names]
    book = book_of(simmodels.simulate(CLOCKWORK | {"name": "=A1", "phases": phases, "costs": {}}))
    assert not any("<f" in book.xml(name).replace("<filter", "") for name in book.sheets)
    assert [name.strip() for name in book.column("phases", "phase")] == names
    assert book.sheets["answer"][0][0] == "=A1"
    assert {row[0]: row[1] for row in book.sheets["results"]}["=1+1.entered"] == 60


@pytest.mark.parametrize(
    ("figure", "is_share", "shown"),
    [
        ((1234.567, 1200, 1270), False, "1,235"),
        ((3.14159, 3.1, 3.2), False, "3.14"),
        ((0.12345, 0.118, 0.129), True, "12.3%"),
        ((2.5, 2.5, 2.5), False, "2.5"),
        ((1 / 3, None, None), False, "0.3333"),
        ((17.3, 12, None), False, "17"),
        ((3e-9, 2e-9, 4e-9), False, "3.0e-09"),
    ],
)
def test_a_cell_shows_what_its_interval_supports_and_keeps_the_rest(figure, is_share, shown):
    mean, _, _ = with_limits(figure, is_share)
    assert (str(mean), mean.value) == (shown, figure[0])


def test_a_mean_that_is_known_less_well_than_its_column_shows_less():
    cells = column_of_means([(1.234, 1.2, 1.3), (2.345, 2.3, 2.4), (56.78, 50, 63)])
    assert [cell.pattern for cell in cells] == ["#,##0.00", "#,##0.00", "#,##0_._0_0"]


def test_designs_are_compared_in_the_units_of_the_report(book_of):
    book = book_of(simmodels.sweep(CLOCKWORK, {"saw.channels": [2, 1]}))
    assert book.column("comparison", "cost_rate (/h)") == pytest.approx([60, 30])
    assert book.column("comparison", "saw.busy_share (%)") == pytest.approx([0.25, 0.5])
    assert book.column("comparison", "rank") == [2, 1]
    assert book.told("saw")[0] == 1  # the assumptions are those of the best
    assert book.column("costs", "cost_rate (/h)") == pytest.approx([30])
    changes = {row["metric"]: row["mean"] for row in book.records("differences")}
    assert changes["cost_rate"] == pytest.approx(-0.5)
    assert {row[0]: row[1] for row in book.sheets["units"]}["cost_rate"] == "cost/min"


def test_the_long_table_of_designs_has_all_that_the_wide_csv_has(both_files):
    model = line({"rate": 1}, phase(exponential(1), queue=1), duration=20, replications=3)
    book, wide = both_files("sweep", model, "--vary", "a.wait_target=null,1")
    long = {(row["design"], row["metric"]): row for row in book.records("results")}
    notes = {row["metric"]: row["note"] for row in book.records("units")}
    assert (2, "a.on_time_share") in long  # which only that design has
    for number, row in enumerate(wide, 1):
        for name in (key.removesuffix("_low") for key in row if key.endswith("_low")):
            zero = dict.fromkeys(("mean", "low", "high"), 0 if notes[name] else "")
            found = long.get((number, name), zero)
            expected = [row[name + end] and float(row[name + end]) for end in ("", "_low", "_high")]
            assert [found[key] for key in zero] == [
                x and pytest.approx(x, rel=1e-14) for x in expected
            ]
    assert notes["a.down_time"]


def test_no_sheet_is_wide_however_many_settings_and_metrics(both_files):
    model = line({"interval": 2}, *[phase(1)] * 14, duration=30)
    varied = ("--vary", "*.queue=1", "--vary", "a.channels=1,2")
    book, _ = both_files("sweep", model, *varied, "--metrics", "*.busy_share,*.left,*.entered")
    assert book.width == 30
    assert len(book.records("results")) == 2 * 14 * 3
    assert {"design": 2, "setting": "a.channels", "value": 2} in book.records("settings")


def test_the_steps_of_a_long_line_get_a_row_for_each_phase(both_files):
    model = line({"interval": 2}, *[phase(1)] * 5, duration=9) | {"time_unit": "min"}
    book, wide = both_files("run", model, "--events", "9")
    steps = book.records("events")
    for row in book.records("events by phase"):
        steps[int(row["step"]) - 1] |= {f"{row['at']}.{key}": cell for key, cell in row.items()}
    for step, row in zip(steps, wide, strict=True):
        for name, text in row.items():
            assert step[name] == (text if isinstance(step[name], str) else float(text))
    assert book.width <= 30
    assert book.pattern("events", "A1") == '@" (min)"'


def test_periods_and_histograms_have_their_sheets(book_of):
    result = simmodels.simulate(CLOCKWORK, every="5 h", histograms=["time_in_system=0..10:5"])
    book = book_of(result)
    served = [row["mean"] for row in book.records("periods") if row["metric"] == "served"]
    assert served == [29, 30, 1]
    assert book.column("histograms", "count") == [0, 0, 60, 0]


def test_rows_past_the_limit_of_a_sheet_go_on_in_another(book_of, monkeypatch):
    result = simmodels.theory(line({"rate": 1}, phase(exponential(0.5)), duration=9))
    monkeypatch.setattr(sheets, "MOST_ROWS", len(result.metrics) - 1)
    book = book_of(result)
    assert book.column("results", "metric") + book.column("results 2", "metric") == [
        *result.metrics
    ]
    assert book.told("work in progress")[0] == pytest.approx(1)  # ρ / (1 - ρ)


def test_a_search_says_what_it_asked_also_when_no_design_will_do(book_of):
    found = simmodels.optimize(CLOCKWORK, {"saw.channels": [1, 2]}, require="served >= 100")
    book = book_of(found)
    assert all(sentence in book.text() for sentence in found.sentence.split(". "))
    assert book.told("required") == ["served >= 100"]
    assert "nearest first" in book.text()


def test_a_comparison_gives_gains_and_what_each_scenario_sets(book_of):
    model = line({"saturated": True}, phase(10), duration=100)
    book = book_of(simmodels.compare(model | {"scenarios": {"two": {"a.channels": 2}}}))
    assert book.column("gains", "gain")[1] == pytest.approx(1)
    assert book.records("settings") == [{"name": "two", "setting": "a.channels", "value": 2}]
    assert "two\na.channels = 2" in book.text()


def test_a_fit_and_a_check_open_on_their_answers(book_of, tmp_path):
    book = book_of(simmodels.fit([2, 2, 2]))
    assert "The best fit is constant." in book.text()
    assert "3 observations; mean 2" in book.text()
    simmodels.simulate(
        CLOCKWORK | {"run": {"duration": 600, "replications": 1}}, log=tmp_path / "log.csv"
    )
    book = book_of(simmodels.check(CLOCKWORK, tmp_path / "log.csv"))
    assert "The model and the log agree." in book.text()
    assert book.told("mean lead time (min)") == [6, 6, "5.94 to 6.06"]


def test_each_item_has_its_own_price_wherever_the_life_stands(book_of):
    costs = {"life": 100, "a.channels": 50, "lost": 3}
    result = simmodels.simulate(line({"interval": 2}, phase(1), duration=10) | {"costs": costs})
    book = book_of(result)
    assert [row[:2] for row in book.sheets["costs"][1:]] == [["a.channels", "50"], ["lost", "3"]]
    assert book.told("a: channels") == ["50 to buy one"]
    assert book.told("jobs lost") == ["3 for each"]
    assert "processes" not in dict(book.sheets["about"])


def test_own_processes_are_named_and_not_run_again(book_of):
    starts = []

    def tea_break(running):
        starts.append(running.env.now)
        yield running.env.timeout(1)

    book = book_of(simmodels.simulate(CLOCKWORK, processes=[tea_break], workers=1))
    assert "processes=[tea_break]" in dict(book.sheets["about"])["processes"]
    assert len(starts) == 2


def test_the_works_is_told_in_words():
    tables = line_assumptions(simmodels.load(CONFIGS / "works.yaml"))
    told = {row[0]: row[-1] for table in tables for row in table.rows}
    assert told["jobs"] == "at random: daily 3/h during 6:00-20:00"
    assert told["charging"].startswith("7 to 13 min (uniform)\nneeds 1 × crane\non shift: daily 6:")
    assert "working time between stops: 30 h on average (exponential)" in told["furnace"]


def test_the_facts_about_a_run_are_single_values(book_of):
    model = {"arrivals": {"interval": 2}, "phases": [{"name": "a", "service": 1}]}
    result = simmodels.simulate(model | {"run": {"duration": 9}, "costs": {"lost": 1}})
    assert {"metrics", "costs"}.isdisjoint(book_of(result).column("about", "key"))
