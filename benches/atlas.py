#!/usr/bin/env python3
"""Time the stack reader beside rasterio, and analogs and surfaces beside NumPy.

usage: atlas.py FOLDER
needs: pip install numpy rasterio

FOLDER holds GeoTIFF layers that share their north-west corner and cell size.
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def microseconds(call: Callable[[], object], calls: int) -> float:
    """The time of the fastest of several calls."""
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e6 * min(times)


def load(folder: Path) -> Floats:
    """Cells by layers, with NaN for nodata."""
    layers = []
    for path in sorted(folder.glob("*.tif*")):
        with rasterio.open(path) as raster:
            stored = raster.read(1)
            layer = stored.astype(np.float32, copy=False)
            layer[stored == raster.nodata] = np.nan
            layers.append(layer)
    height = min(len(layer) for layer in layers)
    return np.stack([layer[:height].ravel() for layer in layers], axis=1)


def time_peers(folder: Path) -> dict[str, float]:
    cells = load(folder)
    kept = np.flatnonzero((cells >= 0).all(axis=1))
    count, rows = len(cells), np.log1p(cells[kept])
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    query = rows[len(rows) // 2]
    del cells

    def squared_distances() -> Floats:
        squares: Floats = ((rows - query) ** 2).sum(axis=1)
        return squares

    def surface() -> Floats:
        raster = np.full(count, np.nan, np.float32)
        raster[kept] = np.sqrt(squared_distances())
        return raster

    # NumPy is not charged for choosing the hits.
    distances = microseconds(squared_distances, 9)
    return {
        "load the stack": microseconds(lambda: load(folder), 3),
        "10 analogs": distances,
        "10 distant and spaced": distances,
        "10 distant and spaced exact": distances,
        "quickest surface": microseconds(surface, 9),
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    command = ["cargo", "bench", "-q", "--all-features", "--bench", "atlas", "--", str(folder)]
    lines = subprocess.check_output(command, cwd=Path(__file__).parent, text=True).splitlines()
    peers = time_peers(folder)
    print("operation,microseconds,peer,ratio")
    for name, ours in (line.split(",") for line in lines[1:]):
        peer = peers.get(name.removeprefix("mapped: "))
        print(f"{name},{ours}," + (f"{peer:.0f},{peer / float(ours):.1f}" if peer else ","))


if __name__ == "__main__":
    main()
