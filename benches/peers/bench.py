"""One set with every side's index on it, each built when it is first needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import rivals
from .ours import Ours
from .racing import Ladder, Point
from .rivals import Faiss
from .sets import Set

THREADS = 2
"""For building, and for the line that searches on several."""


@dataclass
class Bench:
    data: Set
    cache: Path
    seed: int
    factories: list[str]

    def process(self) -> Ours:
        ours = Ours(self.data, self.cache)
        ours.ask("rows", self.data.base_path)
        return ours

    def build(self, ours: Ours, *options: str) -> float:
        return ours.ask("build", f"--seed={self.seed}", f"--threads={THREADS}", *options)[0]

    @cached_property
    def ours(self) -> Ours:
        ours = self.process()
        self.build(ours)
        return ours

    def faiss(self, factory: str) -> Faiss:
        return Faiss.cached(factory, self.data, self.cache, THREADS)

    @cached_property
    def faisses(self) -> list[Faiss]:
        return [self.faiss(factory) for factory in self.factories]

    @cached_property
    def kd_tree(self) -> list[Ladder]:
        fits = self.data.base.shape[1] <= rivals.KD_COLUMNS
        return [rivals.kd_tree(self.data)] if fits else []

    def peers(self) -> Iterator[Ladder]:
        yield from self.kd_tree
        for index in self.faisses:
            yield from index.ladders(self.data.queries)

    def row(self, work: str, ours: float, peer: float, unit: str, note: str) -> None:
        figures = [f"{value:,.{0 if value >= 100 else 2}f} {unit}" for value in (ours, peer)]
        cells = [self.data.name, work, *figures, f"{peer / ours:.1f}x", note]
        print("|", " | ".join(cells), "|", flush=True)

    def result(self, work: str, ours: Point, peer: Point) -> None:
        self.row(work, ours.micros, peer.micros, "µs", peer.label)
