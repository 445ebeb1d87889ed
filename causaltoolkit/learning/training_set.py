"""Monte Carlo training sets: simulate each system, prepare it as a user's data are, and measure it."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from causaltoolkit.data.cleaning.prepare import prepare
from causaltoolkit.data.series import TimeSeries
from causaltoolkit.errors import DataError
from causaltoolkit.learning.simulators.scenarios import Scenario
from causaltoolkit.learning.simulators.system import System
from causaltoolkit.options import Options
from causaltoolkit.output import whole_file
from causaltoolkit.parallel import spread

BATCH, CACHED_BATCH = 20, 200  # examples in one task
CHECKED_IN_BATCH = 4  # these are simulated again, to tell whether a cached batch is still current


@dataclass(frozen=True)
class Sampler:
    """Draws one method's training examples.

    Attributes
    ----------
    purpose
        Names the random stream, the progress bar and the cached files.
    measure
        From a prepared series and the truth about its columns to an example, or to None for another draw.
        Only named tuples of arrays can be cached.
    options
        Those of the training. The folder ``extra["cache"]``, if there is one, keeps the examples.
    raw_share
        The share of the systems that is not stationarized.
    """

    purpose: str
    measure: Callable[[TimeSeries, System, np.random.Generator], Any]
    options: Options
    raw_share: float = 0.0

    def sample(self, mixture: Sequence[Scenario], count: int) -> list[Any]:
        """Of each scenario, its share of `count` examples."""
        size = CACHED_BATCH if self.options.extra.get("cache") else BATCH
        batches = []
        for position, scenario in enumerate(mixture):
            name = f"{self.purpose}_{position}_{scenario.family.__name__}"
            numbers = range(round(scenario.share * count))
            batches += [(scenario, name, numbers[start : start + size]) for start in numbers[::size]]
        made = spread(Sampler._batch, self, batches, self.options, f"simulating for the {self.purpose}")
        return list(chain.from_iterable(made))

    def _example(self, scenario: Scenario, name: str, number: int) -> Any:
        rng = np.random.default_rng([self.options.seed, zlib.crc32(name.encode()), number])
        while True:
            system = scenario.draw(rng)
            raw, make_stationary = system.series, self.options.stationarize and rng.random() >= self.raw_share
            try:
                series = prepare(raw, make_stationary=make_stationary)
            except DataError:
                continue  # the toolkit would refuse these data, so no method will meet their like
            example = self.measure(series, system.select(series.positions_in(raw.names)), rng)
            if example is not None:
                return example

    def _batch(self, batch: tuple[Scenario, str, range]) -> list[Any]:
        scenario, name, numbers = batch
        if not (folder := self.options.extra.get("cache")):
            return [self._example(scenario, name, number) for number in numbers]
        settings = f"{self.options.seed}_{'cleaned' if self.options.stationarize else 'raw'}"
        path = Path(folder).expanduser() / f"{name}_{settings}_{numbers.start}-{numbers.stop}.npy"
        examples = [self._example(scenario, name, number) for number in numbers[:CHECKED_IN_BATCH]]
        if path.exists():
            cached = _load(path, type(examples[0]))
            if all(map(_agree, chain(*examples), chain(*cached))):
                return cached
        examples += [self._example(scenario, name, number) for number in numbers[CHECKED_IN_BATCH:]]
        _save(examples, path)
        return examples


def _agree(fresh: np.ndarray, cached: np.ndarray) -> bool:
    return np.shape(fresh) == cached.shape and np.allclose(fresh, cached, atol=0.02, equal_nan=True)


def _save(examples: list[Any], path: Path) -> None:
    """For each field in turn, the shapes of all examples, and then their values."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as draft, draft.open("wb") as file:
        for arrays in zip(*examples, strict=True):
            np.save(file, np.array([np.shape(array) for array in arrays], dtype=int))
            np.save(file, np.concatenate(arrays, axis=None))


def _load(path: Path, kind: Any) -> list[Any]:
    fields = []
    with path.open("rb") as file:
        for _ in kind._fields:
            shapes, values = np.load(file), np.load(file)
            parts = np.split(values, shapes.prod(axis=1).cumsum()[:-1])
            fields.append(map(np.reshape, parts, shapes))
    return list(map(kind, *fields))
