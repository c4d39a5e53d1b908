#!/usr/bin/env python3
"""Runs the benchmarks against the installed compilers, and rewrites the tables and the chart of docs/performance.md."""

import argparse
import re
import subprocess
from pathlib import Path

from report import chart, peers, tables
from report.measure import Runner

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = ("cache", "memory", "avx2", "short", "compile", "scaling", "plans")


def measure(section: str, runner: Runner, page: Path) -> str:
    if section == "short":
        return tables.short_lengths(runner.race(f"^short.*/({tables.PRODUCT}|{peers.BASELINE})$", 0.001, 5))
    if section == "compile":
        return tables.compile_times(runner.best_runs("^compile/", 0.01, 5))
    if section == "scaling":
        return tables.scaling(runner.best_runs("^scaling/", 0.01, 3))
    if section == "plans":
        return subprocess.check_output([runner.program.with_name("bench_plans"), runner.target], text=True)
    if section == "memory":
        return tables.speeds(runner.race("^memory/", 0.02, 3)["memory"])
    times = runner.race("^cache/", 0.003, 7)["cache"]
    if section == "cache":
        title = f"Speed over scalar C, in cache, {runner.target} (geometric mean of each kind)"
        page.with_suffix(".svg").write_text(chart.chart(times, title), encoding="utf-8")
    return tables.speeds(times)


def replace_section(page: Path, section: str, text: str) -> None:
    between_marks = re.compile(rf"(<!-- {section} -->\n).*?(<!-- end -->)", re.DOTALL)
    contents, count = between_marks.subn(
        lambda marks: f"{marks[1]}\n{text}\n{marks[2]}", page.read_text(encoding="utf-8")
    )
    if count != 1:
        raise SystemExit(f"error: {page} needs one pair of lines <!-- {section} --> and <!-- end -->")
    page.write_text(contents, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the tables to measure")
    parser.add_argument("--compilers", nargs="+", default=peers.installed(), help="gcc, clang and ispc commands")
    parser.add_argument("--target", choices=list(peers.C_VARIANTS), default="avx512", help="for all tables but avx2")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the CMake build folder")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/performance.md", help="the page to rewrite")
    arguments = parser.parse_args()

    program = arguments.build / "bench/bench_kernels"
    if not program.exists():
        raise SystemExit(f"error: {program} is missing; install Google Benchmark and build the project")
    compilers = [peers.identify(command) for command in arguments.compilers]
    for section in arguments.only:
        target = "avx2" if section == "avx2" else arguments.target
        runner = Runner(program, target, program.parent / "peers" / target)
        peers.build(compilers, target, runner.peers)
        text = measure(section, runner, arguments.page)
        print(f"{section}\n{text}", flush=True)
        replace_section(arguments.page, section, text)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        raise SystemExit(f"error: {error}") from error
