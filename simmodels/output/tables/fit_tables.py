"""The result of a fit as text for people."""

from simmodels.calibration.fitting.fit import FitResult
from simmodels.calibration.fitting.results import AnyFit, GroupedFit, RateFit
from simmodels.output.repeating import to_yaml
from simmodels.output.tables.sheets import Sheet
from simmodels.wording.figures import number, plural


def fit_sheet(result: AnyFit) -> Sheet:
    """The table of a fit: its candidates, its steps or its groups."""
    if isinstance(result, FitResult):
        return _candidates(result)
    return _steps(result) if isinstance(result, RateFit) else _groups(result)


def _steps(result: RateFit) -> Sheet:
    """A row for each step, from the first with arrivals to the last."""
    used = result.rates.counts.nonzero()[0]
    rows = [
        [row["from"], f"{row['arrivals']:,}", number(row["observed"]), number(row["rate"])]
        for row in result.rows()[used[0] : used[-1] + 1]
    ]
    unit = result.time_unit
    figures = [f"observed ({unit})", f"rate (/{unit})"] if unit else ["observed", "rate"]
    return Sheet(["from", "arrivals", *figures], rows, 1)


def _groups(result: GroupedFit) -> Sheet:
    rows = []
    header = [result.by, "arrivals", "mean rate"]
    for name, group in result.groups.items():
        figures = [f"{group.count:,}", number(group.mean)]
        if isinstance(group, FitResult):
            header = [result.by, "best fit", "count", "mean", "sd"]
            figures = [group.best["dist"], *figures, "" if group.sd is None else number(group.sd)]
        rows.append([name, *figures])
    return Sheet(header, rows, 2 if "best fit" in header else 1)


def _candidates(result: FitResult) -> Sheet:
    """A table with a row for each candidate distribution, the best first."""
    least = min((candidate.bic for candidate in result.candidates), default=0)
    rows = []
    for candidate in result.candidates:
        (_, name), *parameters = candidate.distribution.items()
        listed = ", ".join(f"{key} {value:g}" for key, value in parameters)
        scores = [f"{candidate.distance:.3f}", f"{candidate.bic - least:+,.1f}"]
        rows.append([name, listed, *scores, "yes" if candidate.fits else "no"])
    return Sheet(["distribution", "parameters", "distance", "BIC", "fits"], rows, 2)


def describe_sample(result: AnyFit) -> str:
    """Says how many times were observed, with their mean and spread."""
    unit = f" {result.time_unit}" if result.time_unit else ""
    if isinstance(result, GroupedFit):
        return plural(len(result.groups), "group") + (
            f"; the unit of time is{unit}." if unit else "."
        )
    if isinstance(result, RateFit):
        rate = number(result.mean) + unit.replace(" ", "/")
        return f"{plural(result.count, 'arrival')}; mean rate {rate} over the whole period."
    spread = "" if result.sd is None else f", sd {number(result.sd)}{unit}"
    return f"{plural(result.count, 'observation')}; mean {number(result.mean, 6)}{unit}{spread}."


def describe_best(result: AnyFit) -> str:
    """Names the best distribution, if the result is that of one sample of times."""
    if not isinstance(result, FitResult):
        return ""
    if result.best["dist"] == "empirical":
        return "No distribution fits: use the data themselves."
    return f"The best fit is {result.best['dist']}."


def where_to_paste(result: AnyFit) -> str:
    """Says where in a model file the result belongs."""
    is_grouped = isinstance(result, GroupedFit)
    one = next(iter(result.groups.values())) if isinstance(result, GroupedFit) else result
    keys = "rate:" if isinstance(one, RateFit) else "service: or interval:"
    return f"Paste {'what follows a name' if is_grouped else 'this'} after {keys}"


def to_paste(result: AnyFit) -> str:
    """The best fit as a line of YAML, with units so that it suits a model of any time_unit."""
    if isinstance(result, GroupedFit):
        return "\n".join(f"{name}: {to_paste(group)}" for name, group in result.groups.items())
    times = ("mean", "sd", "min", "mode", "max") if result.time_unit else ()
    law = {k: f"{v:.12g} {result.time_unit}" if k in times else v for k, v in result.best.items()}
    return to_yaml(law, one_line=True)
