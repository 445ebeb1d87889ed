"""What methods are scored on: series whose true links are known."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from zlib import crc32

import numpy as np

from causaltoolkit.data.series import TimeSeries
from causaltoolkit.ranges import Whole

Sample = tuple[TimeSeries, np.ndarray]  # a series and its [cause, effect] truth, coded as in `metrics`
Simulator = Callable[[np.random.Generator, int], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Sampling:
    """How simulated data are drawn.

    The samples of a cell are dealt in turn to `n_seeds` seeds, counted from `seed`. So a longer run begins
    with the samples of a shorter one. `samples` replaces each data set's own number.
    """

    seed: int = 0
    n_seeds: int = 3
    samples: int | None = None

    def __post_init__(self) -> None:
        Whole(1)("seeds", self.n_seeds)
        if self.samples is not None:
            Whole(1)("samples", self.samples)


@dataclass(frozen=True)
class DataSet:
    """A numbered collection of samples. Every method gets the same ones.

    Attributes
    ----------
    make
        Returns a sample, given a random generator and the sample's number.
    size
        The number of samples; for simulated data, only the default.
    files
        The public files that `make` reads.
    batch
        How many samples are worked on, and saved, at a time.
    family
        Data sets of one family count as one in a mean.
    can_shorten
        Whether a smaller ``samples`` takes only the first ones of data that are not simulated.
    refusal_finds_nothing
        Whether a DataError is the answer "no links", as it is to a user, rather than a failure.
    """

    name: str
    make: Callable[[np.random.Generator, int], Sample]
    size: int
    is_simulated: bool = False
    files: tuple[str, ...] = ()
    batch: int = 1
    family: str = ""
    can_shorten: bool = False
    refusal_finds_nothing: bool = False

    def n_samples(self, sampling: Sampling) -> int:
        wanted = sampling.samples or self.size
        return wanted if self.is_simulated else min(wanted, self.size) if self.can_shorten else self.size

    def n_seeds(self, sampling: Sampling) -> int:
        return sampling.n_seeds if self.is_simulated else 1

    def sample(self, index: int, sampling: Sampling) -> Sample:
        number, offset = divmod(index, self.n_seeds(sampling))
        return self.make(
            np.random.default_rng([sampling.seed + offset, crc32(self.name.encode()), number]), number
        )

    def fingerprint(self, sampling: Sampling) -> str:
        """Changes with the seeds, the simulator or the file, so that no table mixes old and new data."""
        digest = sha256(f"{sampling.seed} {self.n_seeds(sampling)}".encode())
        series, truth = self.sample(0, sampling)
        # In single precision, because the last digits depend on the machine and the libraries.
        for array in (series.values.astype(np.float32), series.runs, series.steps, truth):
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]


def simulated(name: str, simulate: Simulator, size: int, batch: int = 30) -> DataSet:
    """A data set whose values, (rows, variables) or (runs, rows, variables), come from `simulate`."""

    def make(rng: np.random.Generator, number: int) -> Sample:
        values, truth = simulate(rng, number)
        return TimeSeries.from_array(values), truth

    return DataSet(name, make, size, is_simulated=True, batch=batch)


def recorded(name: str, read: Callable[[], Sample], files: tuple[str, ...] = ()) -> DataSet:
    """A data set of one fixed sample."""
    return DataSet(name, lambda rng, number: read(), 1, files=files)
