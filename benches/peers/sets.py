"""Benchmark sets, and recall on them."""

from functools import cached_property
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float32]
Ids = NDArray[np.int64]

DEEPEST = 1000


def read(path: Path) -> Rows:
    if path.suffix == ".fvecs":
        words = np.fromfile(path, dtype="<f4")
        return words.reshape(-1, words[:1].view("<i4")[0] + 1)[:, 1:].copy()
    return np.ascontiguousarray(np.load(path), dtype=np.float32)


class Set:
    """The files NAME.base.npy and NAME.query.npy, or the same with `_` and `.fvecs`."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.name = prefix.name
        self.base_path = self.find("base")
        self.query_path = self.find("query")
        self.base = read(self.base_path)
        self.queries = read(self.query_path)

    def find(self, part: str) -> Path:
        for ending in (f".{part}.npy", f".{part}.fvecs", f"_{part}.fvecs"):
            if (path := Path(f"{self.prefix}{ending}")).exists():
                return path
        raise SystemExit(f"there is no {self.prefix}.{part}.npy or {self.prefix}_{part}.fvecs")

    @cached_property
    def truth(self) -> NDArray[np.float64]:
        """Each query's smallest squared distances, from NAME.truth.npy if that exists."""
        if (path := Path(f"{self.prefix}.truth.npy")).exists():
            return np.asarray(np.load(path), dtype=np.float64)
        # FAISS expands the square and so loses digits: take spare rows, and measure them again.
        _, ids = faiss.knn(self.queries, self.base, min(DEEPEST + 50, len(self.base)))
        return np.sort(self.squared_distances(ids))[:, :DEEPEST]

    def squared_distances(self, ids: Ids) -> NDArray[np.float64]:
        gaps = (self.base[found] - query for found, query in zip(ids, self.queries, strict=False))
        return np.array([np.einsum("ij,ij->i", gap, gap, dtype=np.float64) for gap in gaps])

    def recall(self, ids: Ids) -> float:
        """The share of results no farther than the k-th true one, so that ties count."""
        count, k = ids.shape
        near = self.squared_distances(ids) <= self.truth[:count, k - 1 : k] * 1.0001
        return float((near & (ids >= 0)).mean())
