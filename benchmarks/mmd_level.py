"""Derives the power to which `mmd_test` raises its combined p-value: ``python -m benchmarks.mmd_level [N]``.

On unlinked pairs, the power that makes the test exact at 5% is log(0.05) over the log of the untempered
p-values' 5% quantile.
"""

import sys

import numpy as np

import causaltoolkit as toolkit
from causaltoolkit.bench.systems import independent
from causaltoolkit_methods.mmd_test.statistic import TEMPERING

LEVEL, LENGTHS, SEED = 0.05, (60, 200, 600), 31


def main(n_pairs: str = "1000") -> None:
    rng = np.random.default_rng(SEED)
    for length in LENGTHS:
        results = (
            toolkit.run("mmd_test", independent(length, 2, rng), stationarize=False)
            for _ in range(int(n_pairs))
        )
        p_values = np.concatenate([result.p_values.to_numpy()[[0, 1], [1, 0]] for result in results])
        untempered = p_values ** (1 / TEMPERING)
        print(
            f"{length} rows: rejects {np.mean(untempered <= LEVEL):.3f} untempered and "
            f"{np.mean(p_values <= LEVEL):.3f} at {TEMPERING}; exact at "
            f"{np.log(LEVEL) / np.log(np.quantile(untempered, LEVEL)):.2f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
