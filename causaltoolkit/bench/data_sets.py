"""Test data: numbered samples of series whose true links are known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from zlib import crc32

import numpy as np
from numpy.random import Generator

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.ranges import Whole

# A series, or just its (rows, variables) values, and its [cause, effect] truth, coded as in `metrics`.
Sample = tuple[TimeSeries | np.ndarray, np.ndarray]


@dataclass(frozen=True)
class DataSet:
    """A numbered collection of samples. Every method gets the same ones.

    Attributes
    ----------
    make
        Returns a sample, given a random generator and the sample's number under its seed.
    size
        The number of samples.
    batch
        How many samples are worked on, and saved, at a time.
    files
        The public files that `make` reads.
    family
        Data sets of one family count as one in a mean.
    can_shorten
        Whether a smaller ``samples`` takes only the first ones of data that are not simulated.
    refusal_finds_nothing
        Whether a DataError is the answer "no links", as it is to a user, rather than a failure.
    seed, n_seeds
        The samples are dealt in turn to `n_seeds` seeds, counted from `seed`. So a longer run begins with
        the samples of a shorter one.
    """

    name: str
    make: Callable[[Generator, int], Sample]
    size: int = 1
    batch: int = 1
    is_simulated: bool = False
    files: tuple[str, ...] = ()
    family: str = ""
    can_shorten: bool = False
    refusal_finds_nothing: bool = False
    seed: int = 0
    n_seeds: int = 1

    def seed_of(self, index: int) -> int:
        return self.seed + index % self.n_seeds

    def sample(self, index: int) -> tuple[TimeSeries, np.ndarray]:
        number = index // self.n_seeds
        rng = np.random.default_rng([self.seed_of(index), crc32(self.name.encode()), number])
        data, truth = self.make(rng, number)
        return data if isinstance(data, TimeSeries) else TimeSeries.from_array(data), truth

    def fingerprint(self) -> str:
        """Changes with the seeds, the simulator or the file, so that no table mixes old and new data."""
        digest = sha256(f"{self.seed} {self.n_seeds}".encode())
        series, truth = self.sample(0)
        # In single precision, because the last digits depend on the machine and the libraries.
        for array in (series.values.astype(np.float32), series.runs, series.steps, truth):
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Sampling:
    """The seeds that the user asks for, and the number of samples in place of each data set's own."""

    seed: int = 0
    n_seeds: int = 3
    samples: int | None = None

    def __post_init__(self) -> None:
        Whole(1)("seeds", self.n_seeds)
        if self.samples is not None:
            Whole(1)("samples", self.samples)

    def apply(self, data: DataSet) -> DataSet:
        wanted = self.samples or data.size
        if data.is_simulated:
            return replace(data, seed=self.seed, n_seeds=self.n_seeds, size=wanted)
        return replace(data, seed=self.seed, size=min(wanted, data.size) if data.can_shorten else data.size)


def simulated(name: str, simulate: Callable[[Generator], Sample], size: int, batch: int = 30) -> DataSet:
    """A data set of `size` independent draws."""
    return DataSet(name, lambda rng, _: simulate(rng), size, batch, is_simulated=True)
