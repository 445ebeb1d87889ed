"""The harness, with the outside tools beside our methods: ``python -m benchmarks.accuracy --suite NAME``."""

import sys

from benchmarks.peers import PEERS, PRESET, register_peers
from causaltoolkit.bench.command import main

if __name__ == "__main__":
    names = register_peers(with_cmiknn=any("cmiknn" in word for word in sys.argv))
    if len(names) < len(PEERS):
        print(f"Of the peers, only these are installed: {', '.join(names)}.", file=sys.stderr)
    raise SystemExit(main(presets=dict.fromkeys(names, PRESET)))
