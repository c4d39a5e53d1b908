#!/usr/bin/env python3
"""Races the kernels against the installed compilers, prints a row for each, and rewrites the tables of groups and the
chart in docs/performance.md."""

import argparse
import re
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from report import machine, peers, sections
from report.measure import Runner

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = ("speed", "short", "compile", "scaling", "plans")


def marks_of(section: str, target: str, page: Path) -> re.Pattern[str]:
    """Matches the section's place on the page. Each target has a place of its own for its speeds."""
    name = f"speed {target}" if section == "speed" else section
    between_marks = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    if len(between_marks.findall(page.read_text(encoding="utf-8"))) != 1:
        raise SystemExit(f"error: {page} needs one pair of lines <!-- {name} --> and <!-- end -->")
    return between_marks


def replace(page: Path, between_marks: re.Pattern[str], text: str) -> None:
    contents = between_marks.sub(lambda marks: f"{marks[1]}\n{text}\n{marks[2]}", page.read_text(encoding="utf-8"))
    page.write_text(contents, encoding="utf-8")


def parse_arguments() -> argparse.Namespace:
    targets = machine.targets()
    if not targets:
        raise SystemExit("error: the benchmarks need a CPU with AVX2")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the tables to measure")
    parser.add_argument("--check", action="store_true", help="only compare the results of the kernels and their peers")
    parser.add_argument("--compilers", nargs="+", default=peers.installed(), help="gcc, clang and ispc commands")
    parser.add_argument("--target", choices=targets, default=targets[0], help="default: the widest that runs here")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the CMake build folder")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/performance.md", help="the page to rewrite")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    target, page = arguments.target, arguments.page
    program = arguments.build / "bench/bench_kernels"
    if not program.exists():
        raise SystemExit(f"error: {program} is missing; install Google Benchmark and build the target bench_kernels")
    places = {section: marks_of(section, target, page) for section in arguments.only}

    compilers = [peers.identify(command) for command in arguments.compilers]
    runner = Runner(program, target, program.parent / "peers" / target)
    peers.build(compilers, target, runner.peers)
    runner.check()
    if arguments.check:
        return

    measures: dict[str, Callable[[Runner], str]] = {
        "speed": partial(sections.speed, chart_file=page.with_suffix(".svg")),
        "short": sections.short,
        "compile": sections.compile_times,
        "scaling": sections.scaling,
        "plans": sections.plans,
    }
    for section, between_marks in places.items():
        rivals = [compiler.name for compiler in compilers] if section == "speed" else []
        text = f"{machine.caption(target, ROOT, rivals)}\n\n{measures[section](runner)}"
        print(f"{section}\n{text}", flush=True)
        replace(page, between_marks, text)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        raise SystemExit(f"error: {error}") from error
