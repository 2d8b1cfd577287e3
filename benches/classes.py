"""Compares soil classes with their peers: nanopq, FAISS and NumPy.

usage: classes.py error LAYERS PH_LAYER...    error on 200,000 rows, beside nanopq
       classes.py sweep ROWS.npy M,M          the time of a sweep, beside FAISS
       classes.py regions LAYERS W,S,E,N...   a regional search, beside NumPy
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

import faiss
import nanopq
import numpy as np
import rasterio
from scipy.special import rel_entr

ROOT = Path(__file__).parent.parent


@cache
def built(kind: str) -> str:
    """The path of the bench or example named `classes`."""
    command = ["cargo", "build", "--release", "--all-features", f"--{kind}", "classes"]
    lines = subprocess.check_output([*command, "-q", "--message-format=json"], cwd=ROOT)
    paths = [json.loads(line).get("executable") for line in lines.splitlines()]
    return str(next(filter(None, paths)))


def bench(*args: str | Path) -> list[list[float]]:
    lines = subprocess.check_output([built("bench"), *args], text=True).splitlines()
    return [[float(cell) for cell in line.split(",")] for line in lines]


def soil_rows(folder: str, ph: tuple[str, ...]) -> np.ndarray:
    """200,000 evenly spaced rows under the recipe `soil`, from layers that share an origin."""
    paths = sorted(Path(folder).glob("*.tif*"))
    layers = [
        rasterio.open(path).read(1, masked=True).astype("f4").filled(np.nan) for path in paths
    ]
    height = min(len(layer) for layer in layers)
    rows = np.stack([layer[:height].ravel() for layer in layers], axis=1)
    rows = rows[(rows >= 0).all(axis=1)].astype("f8")
    rows = np.where([path.stem in ph for path in paths], rows, np.log1p(rows))
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    return np.asarray(rows[np.linspace(0, len(rows) - 1, 200_000).astype(int)], dtype="f4")


def error(folder: str, *ph: str) -> None:
    rows = soil_rows(folder, ph)
    with tempfile.TemporaryDirectory() as scratch:
        np.save(path := Path(scratch, "rows.npy"), rows)
        ours = bench("error", path)
    print("subspaces,centroids,ours,nanopq,ratio")
    for m, k, *errors in ours:
        # nanopq needs equal subspaces. A column of zeros changes no distance.
        padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % int(m))))
        peers = [nanopq.PQ(int(m), int(k), verbose=False).fit(padded, seed=s) for s in range(3)]
        theirs = [((pq.decode(pq.encode(padded)) - padded) ** 2).sum(1).mean() for pq in peers]
        us, them = np.mean(errors), np.mean(theirs)
        print(f"{m:.0f},{k:.0f},{us:.4f},{them:.4f},{us / them:.4f}")


def sweep(path: str, subspaces: str) -> None:
    """FAISS trains on the same number of rows and encodes all. It is spared counting classes."""
    *ours, [our_total] = bench("sweep", path, subspaces)
    rows = np.load(path)
    faiss.cvar.distance_compute_blas_threshold = 1
    began = time.perf_counter()
    chosen = np.random.default_rng(0).choice(len(rows), 50_000 + 131_072, replace=False)
    held_out, training = rows[chosen[:50_000]], rows[chosen[50_000:]]
    print("subspaces,centroids,error,seconds,faiss_error,faiss_seconds")
    for m, k, our_error, our_seconds, _ in ours:
        start = time.perf_counter()
        pq: Any = faiss.ProductQuantizer(rows.shape[1], int(m), int(np.log2(k)))
        pq.train(training)
        pq.compute_codes(rows)
        seconds = time.perf_counter() - start
        loss = ((pq.decode(pq.compute_codes(held_out)) - held_out) ** 2).sum(1).mean()
        print(f"{m:.0f},{k:.0f},{our_error},{our_seconds},{loss:.4f},{seconds:.2f}", flush=True)
    total = time.perf_counter() - began
    print(f"in all {our_total:.1f} s, FAISS {total:.1f} s: {total / our_total:.1f}x")


def brute_force(
    classes: np.ndarray, areas: np.ndarray, query: tuple[int, int, int, int], parts: int
) -> list[float]:
    """The ten best disjoint windows among those that lie 1/`parts` of their size apart."""
    top, left, height, width = query
    count = int(classes.max()) + 1

    def mix(y: int, x: int) -> tuple[np.ndarray, int]:
        window = np.s_[y : y + height, x : x + width]
        land = classes[window] >= 0
        return np.bincount(classes[window][land], areas[window][land], count), int(land.sum())

    wanted, cells = mix(top, left)
    scored = []
    for y in range(0, classes.shape[0] - height + 1, max(height // parts, 1)):
        for x in range(0, classes.shape[1] - width + 1, max(width // parts, 1)):
            found, rows = mix(y, x)
            if 2 * rows >= cells:
                p, q = wanted / wanted.sum(), found / found.sum()
                nats = (rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)).sum() / 2
                scored.append((nats / np.log(2), y, x))
    taken = [(0.0, top, left)]
    for bits, y, x in sorted(scored):
        if len(taken) <= 10 and all(
            abs(y - b) >= height or abs(x - a) >= width for _, b, a in taken
        ):
            taken.append((bits, y, x))
    return [bits for bits, _, _ in taken[1:]]


def regions(folder: str, *boxes: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        raster, saved = Path(scratch, "classes.tif"), Path(scratch, "classes.spq")
        command = [built("example"), folder, "--raster", str(raster), "--save", str(saved)]
        subprocess.run(command, check=True, capture_output=True)
        ours = [np.ravel(bench("regions", saved, box)) for box in boxes]
        with rasterio.open(raster) as file:
            classes, grid = file.read(1, masked=True).astype("i4").filled(-1), file.transform
    latitudes = grid.f + grid.e * (np.arange(len(classes)) + 0.5)
    areas = np.broadcast_to(np.cos(np.radians(latitudes))[:, None], classes.shape)
    print("box,windows_apart,ms,numpy_ms,ratio,mean_bits,numpy_mean_bits")
    for box, (seconds, *bits) in zip(boxes, ours, strict=True):
        west, south, east, north = map(float, box.split(","))
        (left, top), (right, bottom) = np.rint([~grid * (west, north), ~grid * (east, south)])
        query = (int(top), int(left), int(bottom - top), int(right - left))
        for parts in (1, 4):
            began = time.perf_counter()
            theirs = brute_force(classes, areas, query, parts)
            peer = time.perf_counter() - began
            times = f"{seconds * 1e3:.2f},{peer * 1e3:.0f},{peer / seconds:.0f}"
            print(f'"{box}",1/{parts},{times},{np.mean(bits):.4f},{np.mean(theirs):.4f}')


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["error", layers, *names]:
            error(layers, *names)
        case ["sweep", npy, counts]:
            sweep(npy, counts)
        case ["regions", layers, *bounds]:
            regions(layers, *bounds)
        case _:
            sys.exit(__doc__)
