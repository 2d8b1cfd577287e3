"""The lines of the comparison. Each prints rows of a Markdown table."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import faiss
import numpy as np

from . import rivals
from .bench import THREADS, Bench
from .ours import Ours
from .racing import TURNS, Job, climb, in_turns, measure, race, timed
from .rivals import Faiss
from .sets import Rows


def contest(bench: Bench, work: str, job: Job, recall: float) -> None:
    bench.result(work, *race(bench.data, bench.ours.ladder(), bench.peers(), job, recall))


def search(bench: Bench) -> None:
    for recall in (0.95, 0.99):
        contest(bench, f"recall {recall}", Job(), recall)


def shapes(bench: Bench) -> None:
    contest(bench, "one query a call", Job(single=True, queries=2000), 0.95)
    for k, queries in ((1, 5000), (100, 2000), (1000, 300)):
        contest(bench, f"k = {k:,}", Job(k=k, queries=queries), 0.95)
    contest(bench, f"{THREADS} threads", Job(threads=THREADS), 0.95)


def avx2(bench: Bench) -> None:
    for recall in (0.95, 0.99):
        contest(bench, f"AVX2, recall {recall}", Job(avx2=True), recall)


def others(bench: Bench) -> None:
    """ScaNN and rabitqlib, which must be installed for this line alone."""
    for peer in (rivals.rabitq, rivals.scann):
        job, ours = Job(queries=2000), bench.ours.ladder()
        bench.result("recall 0.95", *race(bench.data, ours, peer(bench.data), job, 0.95))


def codes(bench: Bench) -> None:
    """16 bytes a row and no vectors, at 99% of the highest recall that FAISS's 8-bit codes have."""
    data, job = bench.data, Job(queries=2000)
    lists = rivals.power_of_two(1.6 * math.sqrt(len(data.base)))
    index = bench.faiss(f"OPQ16_{16 * (data.base.shape[1] // 16)},IVF{lists},PQ16")
    highest = measure(data, index.setting(data.queries, nprobe=64), job).recall
    ours = bench.process()
    bench.build(ours, "--code-bytes=16")
    mine = measure(data, ours.setting(0.999), job).recall
    recall = 0.99 * min(highest, mine)
    points = race(data, ours.ladder(), index.ladders(data.queries), job, recall)
    bench.result(
        f"codes alone, recall {recall:.3f} (at most {mine:.3f} and {highest:.3f})", *points
    )


def flat(rows: Rows) -> Faiss:
    return Faiss.build("Flat", rows, 1)


def exact(bench: Bench) -> None:
    data, mine = bench.data, bench.ours.setting(1)
    if bench.kd_tree:
        bench.result("exact", *in_turns(data, [mine, bench.kd_tree[0][-1]], Job()))
        return
    peer = flat(data.base).setting(data.queries)
    for work, job in (("exact", Job(queries=300)), ("exact, one a call", Job(10, 20, single=True))):
        points = in_turns(data, [mine, peer], job)
        if points[0].recall < 1:
            raise SystemExit(f"exact search had recall {points[0].recall}")
        bench.result(work, *points)


def partial(bench: Bench) -> None:
    """Six columns, evenly spread, against brute force on those alone."""
    data, job = bench.data, Job(queries=200, single=True)
    columns = np.linspace(0, data.base.shape[1] - 1, 6).astype(int)
    weights = ",".join("1" if j in columns else "0" for j in range(data.base.shape[1]))
    peer = flat(data.base[:, columns].copy()).setting(data.queries[:, columns].copy())
    sides = [bench.ours.setting(1, f"--weights={weights}"), peer]
    bench.result("6 columns given, one a call", *in_turns(data, sides, job))


def build(bench: Bench) -> None:
    ours, factory = bench.process(), bench.factories[0]
    seconds = [bench.build(ours)]
    peak = ours.megabytes("VmHWM")
    theirs, _ = timed(lambda: Faiss.build(factory, bench.data.base, THREADS))
    seconds.append(bench.build(ours))
    ours.ask("save", path := bench.cache / "ours.spq")
    files = (peak - bench.data.base.nbytes / 1e6) / (path.stat().st_size / 1e6)
    note = f"FAISS {factory}; our peak memory is the input and {files:.2f} times the file"
    bench.row("build", min(seconds), theirs, "s", note)


def opening(bench: Bench) -> None:
    """Both files are in the page cache. Our side starts each turn in a new process."""
    bench.ours.ask("save", path := bench.cache / "ours.spq")
    factory = bench.faisses[0].factory
    theirs = str(bench.cache / f"{bench.data.name}.{factory}.faiss")
    turns = []
    for _ in range(TURNS):
        ours = Ours(bench.data, bench.cache)
        before = ours.megabytes("RssAnon")
        mine, heap = ours.ask("open", path)[0], ours.megabytes("RssAnon") - before
        other, _ = timed(lambda: faiss.read_index(theirs).search(bench.data.queries[:1], 10))
        turns.append((1e3 * mine, 1e3 * other))
    mine, other = np.min(turns, axis=0)
    bench.row("open and answer", mine, other, "ms", f"FAISS {factory}; our heap is {heap:.1f} MB")


def quantize(bench: Bench) -> None:
    """Training and encoding. The peers' errors are taken on every tenth row."""
    import nanopq
    from sklearn.cluster import KMeans

    rows, ours = bench.data.base, bench.process()
    tenth = np.ascontiguousarray(rows[::10])
    Decoder = Callable[[Rows], Rows]

    def with_faiss(subspaces: int, centroids: int) -> Decoder:
        faiss.omp_set_num_threads(THREADS)
        pq: Any = faiss.ProductQuantizer(rows.shape[1], subspaces, int(math.log2(centroids)))
        pq.train(rows)
        pq.compute_codes(rows)
        return lambda some: pq.decode(pq.compute_codes(some))

    def with_nanopq(subspaces: int, centroids: int) -> Decoder:
        pq = nanopq.PQ(M=subspaces, Ks=centroids, verbose=False).fit(rows)
        pq.encode(rows)
        return lambda some: pq.decode(pq.encode(some))

    def with_scikit(_: int, centroids: int) -> Decoder:
        kmeans = KMeans(centroids, random_state=0).fit(rows[:: max(len(rows) // 65_536, 1)])
        kmeans.predict(rows)
        return lambda some: kmeans.cluster_centers_[kmeans.predict(some)]

    peers = {"FAISS": with_faiss, "nanopq": with_nanopq, "scikit-learn, sampled": with_scikit}
    for subspaces, centroids, entrants in ((1, 32, 3), (2, 16, 2), (12, 256, 1)):
        command = ("quantize", subspaces, centroids, f"--threads={THREADS}")
        seconds, error = min(ours.ask(*command) for _ in range(TURNS))
        for name, peer in list(peers.items())[:entrants]:
            theirs, decode = timed(lambda: peer(subspaces, centroids))  # noqa: B023
            their_error = np.square(decode(tenth) - tenth).sum(dtype=np.float64) / len(tenth)
            note = f"{name}; error {error:.4g} against {their_error:.4g}"
            bench.row(f"train and encode {subspaces}x{centroids}", seconds, theirs, "s", note)


def promise(bench: Bench) -> None:
    """The recall measured for each one asked for. There is no peer."""
    for k in (1, 10, 100):
        points = (
            measure(bench.data, bench.ours.setting(r), Job(k=k)) for r in (0.8, 0.9, 0.95, 0.99)
        )
        print(f"| {bench.data.name} | {k} |", " | ".join(f"{p.recall:.3f}" for p in points), "|")


def curves(bench: Bench) -> None:
    """Adds recall against time for each side to CACHE/curves.tsv, for the plot."""
    data, job = bench.data, replace(Job(), queries=2000)
    ladders = [("soil-pq", bench.ours.ladder()), *(("SciPy kd-tree", t) for t in bench.kd_tree)]
    for index in bench.faisses:
        ladders += [("FAISS", ladder) for ladder in list(index.ladders(data.queries))[:5]]
    with (bench.cache / "curves.tsv").open("a") as out:
        for side, ladder in ladders:
            for point in climb(data, ladder, job, 0.995, 150):
                print(data.name, side, point.recall, point.micros, sep="\t", file=out)


LINES = (search, shapes, avx2, codes, exact, partial, build, opening, quantize)
ON_REQUEST = (others, promise, curves)
