"""Runs bench_kernels, and keeps the best time of each benchmark."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PRODUCT = "lanewise"
NANOSECONDS = {"ns": 1, "us": 1000}

Run = dict[str, Any]
# Nanoseconds by kernel, and then by contestant.
Times = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Runner:
    program: Path
    target: str
    peers: Path

    def check(self) -> None:
        subprocess.run([self.program, "--check", self.target, self.peers], check=True)

    def best_runs(self, pattern: str, seconds: float, rounds: int) -> dict[str, Run]:
        """Each round is a process of its own, so that a noisy moment spoils only one sample of each benchmark."""
        options = [f"--benchmark_filter={pattern}", f"--benchmark_min_time={seconds}", "--benchmark_format=json"]
        best: dict[str, Run] = {}
        for _ in range(rounds):
            output = subprocess.check_output([self.program, *options, self.target, self.peers])
            for run in json.loads(output)["benchmarks"]:
                if run.get("error_occurred"):
                    raise SystemExit(f"error: {run['name']}: {run['error_message']}")
                if run["name"] not in best or run["real_time"] < best[run["name"]]["real_time"]:
                    best[run["name"]] = run
        return best

    def race(self, pattern: str, seconds: float, rounds: int) -> dict[str, Times]:
        """By place, for a pattern within one group. A compiler's time is that of its best variant for the kernel."""
        places: dict[str, Times] = {}
        for name, run in self.best_runs(pattern, seconds, rounds).items():
            _, place, kind, kernel, contestant = name.split("/")
            times = places.setdefault(place, {}).setdefault(f"{kind}/{kernel}", {})
            compiler = contestant.partition(",")[0]
            time = run["real_time"] * NANOSECONDS[run["time_unit"]]
            times[compiler] = min(time, times.get(compiler, time))
        return places
