"""Finding each side's best setting for a recall, and timing the sides in turns."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from .sets import Ids, Set

T = TypeVar("T")

TURNS = 3
"""Each side is timed this often, and its best time counts."""

TUNING_QUERIES = 500
FINALISTS = 5


@dataclass(frozen=True)
class Job:
    k: int = 10
    queries: int = 5000
    threads: int = 1
    single: bool = False
    avx2: bool = False


@dataclass(frozen=True)
class Setting:
    """One way to search. `run` returns the seconds taken and the ids found."""

    label: str
    run: Callable[[Job], tuple[float, Ids]]


Ladder = Sequence[Setting]
"""Settings of rising cost and recall."""


@dataclass(frozen=True)
class Point:
    label: str
    recall: float
    micros: float


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def measure(data: Set, setting: Setting, job: Job) -> Point:
    seconds, ids = setting.run(job)
    return Point(setting.label, data.recall(ids), 1e6 * seconds / len(ids))


def time_at(recall: float, low: Point, high: Point) -> float:
    """Interpolates between two points, by the logarithm of the share missed."""
    if low.recall >= recall:
        return low.micros
    missed, under, over = (math.log(max(1 - r, 1e-5)) for r in (recall, low.recall, high.recall))
    return low.micros + (high.micros - low.micros) * (missed - under) / (over - under)


def climb(data: Set, ladder: Ladder, job: Job, recall: float, budget: float) -> list[Point]:
    """Measures rungs until one has the recall, or takes over `budget` microseconds."""
    points: list[Point] = []
    for setting in ladder:
        points.append(measure(data, setting, job))
        if points[-1].recall >= recall or points[-1].micros > budget:
            break
    return points


def finalists(data: Set, ladders: Iterable[Ladder], job: Job, recall: float) -> list[Ladder]:
    """The two rungs around `recall`, on each of the ladders that get there soonest."""
    trial = replace(job, queries=min(job.queries, TUNING_QUERIES))
    ranked: list[tuple[float, Ladder, int]] = []
    for ladder in ladders:
        # A trial flatters a kd-tree, whose few paths stay in the cache, so the cut is generous.
        budget = 2 * min((entry[0] for entry in ranked), default=math.inf)
        points = climb(data, ladder, trial, recall, budget)
        if points[-1].recall >= recall:
            micros = time_at(recall, points[max(len(points) - 2, 0)], points[-1])
            ranked.append((micros, ladder, len(points) - 1))
    # The trial was short, so the rungs are found again with all the queries.
    finals: list[Ladder] = []
    for _, ladder, rung in sorted(ranked, key=lambda entry: entry[0])[:FINALISTS]:
        rung = max(rung - 1, 0)
        while rung > 0 and measure(data, ladder[rung], job).recall >= recall:
            rung -= 1
        points = climb(data, ladder[rung:], job, recall, math.inf)
        if points[-1].recall >= recall:
            finals.append(ladder[rung : rung + len(points)][-2:])
    if not finals:
        raise SystemExit(f"no setting reaches recall {recall} on {data.name}")
    return finals


def in_turns(data: Set, settings: Sequence[Setting], job: Job) -> list[Point]:
    turns = [[measure(data, setting, job) for setting in settings] for _ in range(TURNS)]
    return [min(points, key=lambda point: point.micros) for points in zip(*turns, strict=True)]


def race(
    data: Set, ours: Ladder, theirs: Iterable[Ladder], job: Job, recall: float
) -> tuple[Point, Point]:
    """Our time and the fastest peer's, at exactly `recall`."""
    entrants = [*finalists(data, [ours], job, recall), *finalists(data, theirs, job, recall)]
    points = iter(in_turns(data, [rung for rungs in entrants for rung in rungs], job))
    timings = [[next(points) for _ in rungs] for rungs in entrants]
    mine, *others = (Point(t[-1].label, recall, time_at(recall, t[0], t[-1])) for t in timings)
    return mine, min(others, key=lambda point: point.micros)
