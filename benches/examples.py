"""Times each example from start to exit, on synthetic inputs, with its peak memory on Linux.

usage: examples.py FOLDER ROWS...
needs: pip install numpy pandas rasterio

The inputs are written to FOLDER: 12 layers of that many cells, the same as a table and as an array.
Each is also read once by rasterio, pandas or NumPy, for comparison.
"""

import math
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio

ROOT = Path(__file__).resolve().parent.parent
NAMES = [f"layer{number}" for number in range(12)]

# What is timed, with the example first. Later jobs use the files of earlier ones.
JOBS = {
    "analogs": "analogs layers --at=10,10",
    "analogs, saving the atlas": "analogs layers --at=10,10 --save atlas.spq",
    "analogs from the atlas": "analogs atlas.spq --at=10,10 --beyond 500 --spacing 250",
    "analogs from the atlas, with a map": "analogs atlas.spq --at=10,10 --map out.png",
    "analogs from a table, saving": "analogs table.csv --row 5 --save points.spq",
    "analogs from that atlas": "analogs points.spq --at=10,10",
    "classes": "classes layers --map out.png --raster out.tif",
    "classes from the atlas": "classes atlas.spq",
    "classes 12 x 256": "classes layers --subspaces 12 --centroids 256",
    "sweep": "sweep layers --plot out.png",
    "regions": "regions layers --box=0,0,30,20",
    "regions from a table": "regions table.csv --box=0,0,30,20",
    "zones, 24 starts": "zones layers --columns layer0,layer1,layer2 --zones 2..5 --starts 1",
    "predict, with a map": "predict layers --target layer0 --raster out.tif",
    "predict from a table": "predict table.csv --target layer0",
    "shards train": "shards train rows.npy model.spq --rows {rows}",
    "shards encode": "shards encode model.spq rows.npy shard.spq --first-id 0",
    "shards merge": "shards merge index.spq shard.spq",
}


def write_inputs(folder: Path, cells: int) -> None:
    """Layers that mix six smooth fields and some noise, on a grid round the globe."""
    height = math.isqrt(cells // 3)
    width, rng = cells // height, np.random.default_rng(3)
    grid = rasterio.transform.from_bounds(-180, -60, 180, 60, width, height)
    lon, lat = grid * np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    waves = rng.integers(-40, 40, (6, 2))
    fields = np.stack([np.sin(np.radians(a * lon + b * lat), dtype="f4") for a, b in waves], -1)
    table = {"lon": lon.ravel().round(4), "lat": lat.ravel().round(4)}
    (folder / "layers").mkdir(parents=True)
    for name in NAMES:
        level = fields @ rng.uniform(-0.4, 0.4, 6) + rng.normal(0, 0.03, lon.shape)
        layer = (200 * np.exp(level)).astype("i2")
        table[name] = layer.ravel()
        shape = {"width": width, "height": height, "count": 1, "dtype": "int16"}
        place = {"crs": "EPSG:4326", "transform": grid, "compress": "deflate"}
        with rasterio.open(folder / "layers" / f"{name}.tif", "w", **shape, **place) as file:
            file.write(layer, 1)
    pd.DataFrame(table).to_csv(folder / "table.csv", index=False)
    np.save(folder / "rows.npy", np.stack([table[name] for name in NAMES], 1).astype("f4"))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(folder: Path, command: str) -> str:
    """The seconds and megabytes that an example takes."""
    example, *words = command.split()
    timed = ["/usr/bin/time", "-f%M", str(ROOT / "target/release/examples" / example), *words]
    start = time.perf_counter()
    done = subprocess.run(
        timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    if done.returncode:
        sys.exit(f"{command}: {done.stderr.decode()}")
    return f"{time.perf_counter() - start:.3f}\t{int(done.stderr.split()[-1]) / 1000:.0f}"


def time_all(folder: Path, rows: int) -> None:
    if not folder.exists():
        write_inputs(folder, rows)
    readers: dict[str, Callable[[], object]] = {
        "rasterio": lambda: [rasterio.open(path).read() for path in folder.glob("layers/*")],
        "pandas": lambda: pd.read_csv(folder / "table.csv"),
        "NumPy": lambda: np.load(folder / "rows.npy"),
    }
    for name, read in readers.items():
        print(f"{rows}\t{name} reads its input\t{seconds(read):.3f}", flush=True)
    for name, command in JOBS.items():
        print(rows, name, run(folder, command.format(rows=rows)), sep="\t", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build = ["cargo", "build", "--quiet", "--release", "--all-features", "--examples"]
    subprocess.run(build, cwd=ROOT, check=True)
    for size in sys.argv[2:]:
        time_all(Path(sys.argv[1], size), int(size))
