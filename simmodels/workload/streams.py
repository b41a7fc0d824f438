"""Random streams, keyed by name, so that a draw never depends on what else is simulated."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import cycle
from typing import Any

import numpy as np
from numpy.random import SFC64, Generator
from numpy.random.bit_generator import ISeedSequence

from simmodels.arrays import Floats, Integers


class _HashedSeed(ISeedSequence):
    """Does the work of SeedSequence in a fifth of the time, which counts in short replications."""

    def __init__(self, key: bytes) -> None:
        self.key = key

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        word = np.dtype(dtype)
        digest = blake2b(self.key, digest_size=n_words * word.itemsize).digest()
        return np.frombuffer(digest, word)


def generator(seed: int, replication: int, *name: str | int) -> Generator:
    """The generator of one named source of chance in one replication."""
    return _generator(_key(seed, name), replication)


def _key(seed: int, name: Sequence[str | int]) -> bytes:
    return "\0".join(map(str, (seed, *name))).encode()


def _generator(key: bytes, replication: int) -> Generator:
    return Generator(SFC64(_HashedSeed(b"%b\0%d" % (key, replication))))  # type: ignore[arg-type]


class Stream:
    """One named source of chance, for several replications side by side."""

    def __init__(self, seed: int, replications: Sequence[int], *name: str | int) -> None:
        self.key = _key(seed, name)
        self.replications = replications
        self.generators: list[Generator] = []
        self.position = 0

    @property
    def has_used_chance(self) -> bool:
        """Whether it has given a random number, and not only `positions`."""
        return bool(self.generators)

    def _new_generators(self) -> list[Generator]:
        return [_generator(self.key, number) for number in self.replications]

    def _fill(self, count: int, draw: Callable[..., Any], *shape: float) -> Floats:
        if not self.generators:
            self.generators = self._new_generators()
        rows = np.empty((len(self.replications), count))
        for generator, row in zip(self.generators, rows, strict=True):
            draw(generator, *shape, out=row)
        return rows

    def uniform(self, count: int) -> Floats:
        return self._fill(count, Generator.random)

    def exponential(self, count: int) -> Floats:
        return self._fill(count, Generator.standard_exponential)

    def normal(self, count: int) -> Floats:
        return self._fill(count, Generator.standard_normal)

    def gamma(self, count: int, shape: float) -> Floats:
        return self._fill(count, Generator.standard_gamma, shape)

    def positions(self, count: int) -> Integers:
        self.position += count
        numbers = np.arange(self.position - count, self.position, dtype=np.int64)
        return np.broadcast_to(numbers, (len(self.replications), count))


class Streams(Stream):
    """Several named sources of chance, with a row for each name in each replication in turn."""

    def __init__(
        self, seed: int, replications: Sequence[int], names: Sequence[Sequence[str]]
    ) -> None:
        super().__init__(seed, [number for number in replications for _ in names])
        self.keys = [_key(seed, name) for name in names]

    def _new_generators(self) -> list[Generator]:
        return list(map(_generator, cycle(self.keys), self.replications))
