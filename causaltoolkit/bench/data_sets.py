"""Test data: numbered samples of series whose true links are known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from zlib import crc32

import numpy as np
from numpy.random import Generator

from causaltoolkit.data.series import TimeSeries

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
    seeds
        The samples are dealt to them in turn. So a longer run begins with the samples of a shorter one.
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
    seeds: range = range(1)

    def drawn(self, seeds: range, samples: int | None) -> "DataSet":
        """As the user asks for it. Data that are not simulated have one seed, and no more samples to give."""
        wanted = samples or self.size
        if self.is_simulated:
            return replace(self, seeds=seeds, size=wanted)
        return replace(self, seeds=seeds[:1], size=min(wanted, self.size) if self.can_shorten else self.size)

    def sample(self, index: int) -> tuple[TimeSeries, np.ndarray]:
        number, turn = divmod(index, len(self.seeds))
        rng = np.random.default_rng([self.seeds[turn], crc32(self.name.encode()), number])
        data, truth = self.make(rng, number)
        return data if isinstance(data, TimeSeries) else TimeSeries.from_array(data), truth

    def fingerprint(self) -> str:
        """Changes with the seeds, the simulator or the file, so that no table mixes old and new data."""
        digest = sha256(f"{self.seeds[0]} {len(self.seeds)}".encode())
        series, truth = self.sample(0)
        # In single precision, because the last digits depend on the machine and the libraries.
        for array in (series.values.astype(np.float32), series.runs, series.steps, truth):
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]


def simulated(name: str, simulate: Callable[[Generator], Sample], size: int, batch: int = 30) -> DataSet:
    """A data set of `size` independent draws."""
    return DataSet(name, lambda rng, _: simulate(rng), size, batch, is_simulated=True)
