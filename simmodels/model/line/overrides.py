"""What a phase does differently for one type of job, or on one channel."""

from simmodels.model.distributions import AnyDistribution
from simmodels.model.line.breakdowns import Causes
from simmodels.model.line.routes import AnyRoute
from simmodels.model.sections import Section


class Override(Section):
    """What is done differently from the rest of the phase."""

    service: AnyDistribution | None = None
    next: AnyRoute | None = None


class ForChannel(Override):
    """What one channel does differently from the rest of its phase."""

    breakdowns: Causes = ()


class ForType(Override):
    """What a phase does differently for one type of job."""

    patience: AnyDistribution | None = None
