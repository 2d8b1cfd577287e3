"""Draws recall against speed from the `curves` line: python -m benches.peers.plot TSV PNG."""

import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

Curve = list[tuple[float, float]]
COLOURS = {"soil-pq": "#b5541c", "FAISS": "#2a6fb0", "SciPy kd-tree": "#4d9147"}


def frontier(points: Curve) -> Curve:
    """The points that no other beats in both recall and time."""
    best: Curve = []
    for recall, micros in sorted(points, key=lambda point: point[1]):
        if not best or recall > best[-1][0]:
            best.append((recall, micros))
    return best


def draw(table: Path, picture: Path) -> None:
    sets: dict[str, dict[str, Curve]] = defaultdict(lambda: defaultdict(list))
    for line in table.read_text().splitlines():
        name, side, recall, micros = line.split("\t")
        sets[name][side].append((min(float(recall), 0.9995), float(micros)))
    size = (3.4 * len(sets), 3.4)
    figure, panels = plt.subplots(1, len(sets), figsize=size, sharey=True, squeeze=False)
    for panel, (name, sides) in zip(panels[0], sets.items(), strict=True):
        for side, points in sides.items():
            panel.plot(*zip(*frontier(points), strict=True), ".-", label=side, color=COLOURS[side])
        panel.set(title=name, xscale="logit", yscale="log", xlim=(0.8, 0.997), xlabel="recall@10")
        panel.set_xticks([0.8, 0.9, 0.95, 0.99], ["0.8", "0.9", "0.95", "0.99"])
        panel.set_xticks([], minor=True)
        panel.grid(alpha=0.3, which="both")
        panel.legend()
    panels[0][0].set_ylabel("µs a query, one thread")
    figure.tight_layout()
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    draw(Path(sys.argv[1]), Path(sys.argv[2]))
