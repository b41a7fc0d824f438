"""A job on its way through the line."""


class Job:
    __slots__ = (
        "arrived",
        "draws",
        "entered",
        "number",
        "queued",
        "rank",
        "remaining",
        "started",
        "type",
        "visits",
    )

    number: int
    arrived: int
    entered: int  # the phase where it is now
    rank: int  # orders the jobs that finish at one instant: by priority, then by entry

    # Only at a phase where work can be interrupted:
    queued: int  # when it last joined the queue
    started: int
    remaining: int | None  # of its service, once it has begun

    def __init__(self, job_type: int, draws: list[int]) -> None:
        self.type = job_type
        self.visits: dict[int, int] = {}  # to the phases that it can come back to
        self.draws = draws  # as chances.py lays them out
