"""The peers, each as ladders of settings."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from scipy.spatial import cKDTree

from .racing import Job, Ladder, Setting, timed
from .sets import Ids, Rows, Set

# Without this, batches take a path that is several times slower.
faiss.cvar.distance_compute_blas_threshold = 1

PROBES = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 90, 128, 180, 256, 384, 512)
RERANKS = (4, 6, 3, 8, 12, 2, 16, 1.5, 32, 64)
KD_COLUMNS = 16
"""Beyond this many columns a kd-tree is out of the running."""


def power_of_two(value: float) -> int:
    return 1 << round(math.log2(value))


def factories(data: Set) -> list[str]:
    """The FAISS indexes worth trying on a set of this shape."""
    rows, columns = data.base.shape
    lists, half = power_of_two(1.5 * math.sqrt(rows)), columns // 2
    if columns <= KD_COLUMNS or columns % 2:
        return [
            f"IVF{4 * lists},Flat",
            f"IVF{4 * lists}_HNSW16,Flat",
            f"IVF{lists},PQ{columns}x4fsr,RFlat",
        ]
    if columns <= 64:
        return [
            f"IVF{lists},PQ{half}x4fsr,RFlat",
            f"OPQ16_32,IVF{lists},PQ16x4fsr,RFlat",
            f"IVF{4 * lists}_HNSW16,PQ{half}x4fsr,RFlat",
        ]
    return [f"IVF{lists},PQ{half}x4fs,RFlat", f"IVF{2 * lists},PQ{half}x4fs,RFlat", "HNSW32"]


def setting(label: str, queries: Rows, prepare: Callable[[Job], Callable[[Rows], Ids]]) -> Setting:
    """`prepare` sets a peer up for a job, and returns its search of a batch."""

    def run(job: Job) -> tuple[float, Ids]:
        search, batch = prepare(job), queries[: job.queries]
        calls = [query[None] for query in batch] if job.single else [batch]
        seconds, found = timed(lambda: [search(call) for call in calls])
        return seconds, np.vstack(found).reshape(len(batch), job.k).astype(np.int64)

    return Setting(label, run)


class Faiss:
    def __init__(self, factory: str, index: Any) -> None:
        self.factory, self.index = factory, index

    @classmethod
    def build(cls, factory: str, rows: Rows, threads: int) -> "Faiss":
        faiss.omp_set_num_threads(threads)
        index = faiss.index_factory(rows.shape[1], factory)
        if "_HNSW" in factory:  # So many lists would otherwise train for a quarter of an hour.
            faiss.extract_index_ivf(index).cp.max_points_per_centroid = 64
        index.train(rows)
        index.add(rows)
        return cls(factory, index)

    @classmethod
    def cached(cls, factory: str, data: Set, cache: Path, threads: int) -> "Faiss":
        path = cache / f"{data.name}.{factory}.faiss"
        if not path.exists():
            faiss.write_index(cls.build(factory, data.base, threads).index, str(path))
        return cls(factory, faiss.read_index(str(path)))

    def setting(self, queries: Rows, **options: float) -> Setting:
        best = faiss.SIMDConfig.auto_detect_simd_level()

        def prepare(job: Job) -> Callable[[Rows], Ids]:
            faiss.omp_set_num_threads(job.threads)
            faiss.SIMDConfig.set_level(faiss.SIMDLevel_AVX2 if job.avx2 else best)
            for name, value in options.items():
                faiss.ParameterSpace().set_index_parameter(self.index, name, value)
            return lambda batch: self.index.search(batch, job.k)[1]

        words = [f"{name}={value}" for name, value in options.items()]
        return setting(" ".join(["FAISS", self.factory, *words]), queries, prepare)

    def ladders(self, queries: Rows) -> Iterator[Ladder]:
        if self.factory.startswith("HNSW"):
            yield [self.setting(queries, efSearch=4 * probes) for probes in PROBES]
            return
        reranks = [{"k_factor_rf": f} for f in RERANKS] if "RFlat" in self.factory else [{}]
        for rerank in reranks:
            rungs = [{"nprobe": probes, **rerank} for probes in PROBES]
            if "_HNSW" in self.factory:
                rungs = [{**rung, "quantizer_efSearch": 8 + rung["nprobe"]} for rung in rungs]
            yield [self.setting(queries, **rung) for rung in rungs]


def kd_tree(data: Set) -> Ladder:
    """The last rung is exact."""
    tree = cKDTree(data.base, balanced_tree=False)

    def prepare(eps: float, job: Job) -> Callable[[Rows], Ids]:
        return lambda batch: tree.query(batch, job.k, eps=eps, workers=job.threads)[1]

    slacks = (8, 5, 3, 2, 1.5, 1, 0.7, 0.5, 0.3, 0)
    return [setting(f"SciPy cKDTree eps={e}", data.queries, partial(prepare, e)) for e in slacks]


def scann(data: Set) -> Iterator[Ladder]:
    import scann

    lists = power_of_two(1.5 * math.sqrt(len(data.base)))
    builder = scann.scann_ops_pybind.builder(data.base, 10, "squared_l2")
    index = builder.tree(lists, 1, 100 * lists).score_ah(2).reorder(100).build()

    def prepare(probes: int, rerank: int, job: Job) -> Callable[[Rows], Ids]:
        return lambda batch: index.search_batched(batch, job.k, rerank * job.k, probes)[0]

    for rerank in (10, 30, 100, 300):
        label = f"ScaNN lists={lists} reorder={rerank}k probes="
        yield [setting(f"{label}{p}", data.queries, partial(prepare, p, rerank)) for p in PROBES]


def rabitq(data: Set) -> Iterator[Ladder]:
    import rabitqlib

    def padded(rows: Rows) -> Rows:
        return np.pad(rows, ((0, 0), (0, max(64 - rows.shape[1], 0))))

    def prepare(index: Any, probes: int, job: Job) -> Callable[[Rows], Ids]:
        return lambda batch: index.search(batch, k=job.k, nprobe=probes, num_threads=job.threads)[0]

    base, queries = padded(data.base), padded(data.queries)
    lists = power_of_two(1.5 * math.sqrt(len(base)))
    for bits in (32, 9):
        index = rabitqlib.IvfIndex(base.shape[1], lists, nbits=bits, seed=0)
        index.add(base)
        label = f"rabitqlib IVF{lists} nbits={bits} nprobe="
        yield [setting(f"{label}{p}", queries, partial(prepare, index, p)) for p in PROBES]
