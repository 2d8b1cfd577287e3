#!/usr/bin/env python3
"""Time the CSV reader beside pandas, and prediction beside scikit-learn, on two threads.

Times are in microseconds.

usage: tables_peers.py csv FOLDER     writes a synthetic 500 MB table there, and reads it
       tables_peers.py world DATA     needs DATA/world and DATA/world-classes
needs: pip install numpy pandas rasterio scikit-learn
"""

import argparse
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier


def run_ours(job: str, path: Path) -> None:
    command = ["cargo", "bench", "-q", "--all-features", "--bench", "tables", "--", job, str(path)]
    root = Path(__file__).resolve().parent.parent
    subprocess.run(command, cwd=root, env=os.environ | {"RAYON_NUM_THREADS": "2"}, check=True)


def write_table(path: Path) -> None:
    """An id, two coordinates and 20 assays. It has no marks, so pandas reads numbers too."""
    rng = np.random.default_rng(0)
    rows = 20_000
    table = pd.DataFrame(rng.lognormal(2, 1.5, (rows, 20)).round(2)).add_prefix("e")
    table.insert(0, "lat", rng.uniform(25, 49, rows).round(5))
    table.insert(0, "lon", rng.uniform(-120, -70, rows).round(5))
    table.insert(0, "id", [f"S{row}" for row in range(rows)])
    header, body = table.to_csv(index=False).split("\n", 1)
    path.write_text(header + "\n" + body * (500_000_000 // len(body) + 1))


def csv(folder: Path) -> None:
    path = folder / "assays.csv"
    if not path.exists():
        write_table(path)
    run_ours("csv", path)
    start = time.perf_counter()
    pd.read_csv(path)
    print(f"pandas,{1e6 * (time.perf_counter() - start):.0f}")


def layer(path: Path) -> NDArray[np.float32]:
    """The 1,800 lines south of the pole at 5 arc-minutes, with NaN where there is no value."""
    cells = np.full((1800, 4320), np.nan, np.float32)
    with rasterio.open(path) as raster:
        top = round((90 - raster.bounds.top) * 12)
        values = raster.read(1, masked=True).astype("f4").filled(np.nan)[: 1800 - top]
    cells[top : top + len(values)] = values
    return cells.ravel()


def world(data: Path) -> None:
    run_ours("world", data)
    paths = sorted(data.glob("world/*.tif"))
    cells = np.stack([layer(path) for path in paths], axis=1)
    usable = (cells >= 0).all(axis=1)
    rows = np.where(
        [path.stem.startswith("Ph") for path in paths], cells[usable], np.log1p(cells[usable])
    )
    rows = (rows - rows.mean(0, dtype="f8")) / rows.std(0, dtype="f8")
    labels = layer(data / "world-classes/fao_groups.tif")[usable]
    labelled = np.flatnonzero(np.isfinite(labels))[::50]
    model = KNeighborsClassifier(10, n_jobs=2).fit(rows[labelled], labels[labelled])
    start = time.perf_counter()
    model.predict(rows)
    print(f"scikit-learn from {len(labelled)} rows,{1e6 * (time.perf_counter() - start):.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("job", choices=["csv", "world"])
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    if args.job == "csv":
        csv(args.folder.resolve())
    else:
        world(args.folder.resolve())
