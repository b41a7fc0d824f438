"""A job on its way through the line."""


class Job:
    __slots__ = ("arrived", "draws", "entered", "number", "rank")

    number: int
    arrived: int
    entered: int  # the phase where it is now
    rank: int  # orders the jobs that finish at one instant

    def __init__(self, draws: list[int]) -> None:
        self.draws = draws  # its service time at each phase
