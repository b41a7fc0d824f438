"""Tells a job's held units when it is being worked on. After their shift, only that is paid."""

from simmodels.engine.channel import Channel
from simmodels.engine.units.holdings import Holdings
from simmodels.measure.records import WITHOUT_CREW
from simmodels.measure.states import DOWN


class Attendance:
    """Follows one channel. Work is a step, a setup, or a repair in which held units take part."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.at_work: list[Holdings] = []
        channel.log.on_change.append(self._update)

    def _update(self) -> None:
        before = self.at_work
        self.at_work = self._worked_on()
        for holdings in self.at_work:
            holdings.count_worker(1)
        for holdings in before:
            holdings.count_worker(-1)

    def _worked_on(self) -> list[Holdings]:
        channel = self.channel
        is_chore = channel.job is None
        if is_chore or not (channel.is_working or self._is_repaired_by_held_units()):
            return []
        return [job.held for job in (channel.job, *channel.companions) if job and job.held]

    def _is_repaired_by_held_units(self) -> bool:
        stops = self.channel.stops
        job = self.channel.job
        if not (job and job.held) or any(cause.part == WITHOUT_CREW for cause in stops):
            return False
        crews = (cause.crew for cause in stops if cause.state is DOWN)
        return any(job.held.units(pool) for crew in crews for pool, _ in crew)
