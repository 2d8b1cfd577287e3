"""Time soil-pq beside its peers, in turns, on the same data.

Run it from the repository's root, on Linux, after `pip install -r benches/requirements.txt`.
"""

import argparse
import tempfile
from pathlib import Path

from .bench import Bench
from .lines import LINES, ON_REQUEST
from .rivals import factories
from .sets import Set


def main() -> None:
    known = {line.__name__: line for line in LINES + ON_REQUEST}
    parser = argparse.ArgumentParser(prog="python -m benches.peers", description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path, help="DIR/NAME, for DIR/NAME.base.npy")
    parser.add_argument("--lines", nargs="+", choices=known, default=["search"])
    parser.add_argument("--faiss", nargs="+", help="index factory strings to try instead")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep FAISS's indexes")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    print("| Set | Work | soil-pq | Peer | Ratio | The peer's best setting |")
    print("|---|---|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        cache = args.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        for prefix in args.sets:
            data = Set(prefix)
            bench = Bench(data, cache, args.seed, args.faiss or factories(data))
            for name in args.lines:
                known[name](bench)


main()
