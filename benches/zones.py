"""Times a start of the `zones` example beside scikit-learn, on one thread.

usage: zones.py FIELD.csv
First run `cargo build --release --all-features --example zones`.
The file has a header, two coordinate columns, and then the columns to cluster.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

EXAMPLE = Path(__file__).parent.parent / "target/release/examples/zones"
COUNTS = range(1, 11)


def ours(path: str, variant: str, starts: int = 1000) -> float:
    """Seconds a start, with the whole process's time counted."""
    command = [str(EXAMPLE), path, "--variant", variant, "--starts", str(starts)]
    one_thread = os.environ | {"RAYON_NUM_THREADS": "1"}
    began = time.perf_counter()
    subprocess.run(command, env=one_thread, check=True, capture_output=True)
    return (time.perf_counter() - began) / (starts * len(COUNTS))


def peer(points: np.ndarray, model: Callable[..., Any], starts: int = 20) -> float:
    """Seconds a start, when one call makes many."""
    with threadpool_limits(1):
        model(2).fit(points)
        began = time.perf_counter()
        for count in COUNTS:
            model(count, n_init=starts, random_state=0).fit(points)
    return (time.perf_counter() - began) / (starts * len(COUNTS))


def main(path: str) -> None:
    points = np.loadtxt(path, delimiter=",", skiprows=1)[:, 2:]
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    print("variant,microseconds,peer,peer_microseconds,ratio")
    for variant, model in (("spherical-tied", KMeans), ("full-untied", GaussianMixture)):
        us, them = ours(path, variant) * 1e6, peer(points, model) * 1e6
        print(f"{variant},{us:.0f},{model.__name__},{them:.0f},{them / us:.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
