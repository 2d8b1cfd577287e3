"""soil-pq, driven through its `harness` example."""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from .racing import Job, Ladder, Setting
from .sets import Ids, Set

RECALLS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1)


@cache
def harness() -> Path:
    root = Path(__file__).resolve().parents[2]
    build = ["cargo", "build", "--quiet", "--release", "--all-features", "--example", "harness"]
    subprocess.run([*build, "--target-dir", "target"], cwd=root, check=True)
    return root / "target/release/examples/harness"


class Ours:
    """One process, which holds a set's queries."""

    def __init__(self, data: Set, scratch: Path) -> None:
        self.out = scratch / "ids"
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(harness(), stdin=pipe, stdout=pipe, text=True)
        self.ask("queries", data.query_path)

    def __del__(self) -> None:
        self.process.communicate()

    def ask(self, *words: object) -> list[float]:
        """The seconds that a command took, then its result."""
        assert self.process.stdin and self.process.stdout
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise SystemExit(f"the harness failed at `{words[0]}`")
        return [float(word) for word in answer.split("\t")]

    def megabytes(self, field: str) -> float:
        """A field of Linux's account of the process, such as VmHWM."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def setting(self, recall: float, *options: str) -> Setting:
        def run(job: Job) -> tuple[float, Ids]:
            words = [f"-k{job.k}", f"--first={job.queries}", f"--threads={job.threads}"]
            words += ["--single"] * job.single + ["--backend=avx2"] * job.avx2
            seconds = self.ask("search", self.out, f"--recall={recall}", *words, *options)[0]
            return seconds, np.fromfile(self.out, dtype="<i8").reshape(-1, job.k)

        return Setting(f"recall({recall})", run)

    def ladder(self) -> Ladder:
        return [self.setting(recall) for recall in RECALLS]
