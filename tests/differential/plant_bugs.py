#!/usr/bin/env python3
"""Plants plausible bugs in the compiler, one at a time, and reports how many programs the fuzzer needs to find each.

It edits the source tree and rebuilds in build/, and puts each file back afterwards. Arguments pick bugs by number.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_PROGRAMS = 30_000

# What goes wrong, the file, its text, and the bug.
BUGS = [
    ("A reduction folds the idle lanes of the tail", "vplan/widen/carried.cpp",
     "builder_.select(active, next, pieces[k])", "next"),
    ("A load under a mask reads the masked-off lanes", "vplan/body/translator.cpp",
     "|| !is_safe_in_any_lane)", "|| is_safe_in_any_lane)"),
    ("A store runs before the last exit is tested", "vplan/recipes/schedule.cpp",
     "if (ir::has(inst.op, ir::kWrites) || inst.op == Op::Call) graph", "if (inst.op == Op::Call) graph"),
    ("A dependence's distance is rounded up to a power of two", "vplan/recipes/schedule.cpp",
     "std::bit_floor(", "std::bit_ceil("),
    ("A run-time distance is taken to be one more", "vplan/widen/bounds.cpp",
     "behind, ahead), steps,", "behind, ahead), builder_.binary(Op::Add, steps, 1),"),
    ("A vector's bounds check lets the index equal the extent", "vplan/widen/step.cpp",
     "builder_.binary(Op::ULt, high, extent)", "builder_.binary(Op::ULe, high, extent)"),
    ("A float minimum forgets which zero came first", "vplan/recipes/reductions.cpp",
     "carried.zeros_may_differ = zeros_may_differ;", "carried.zeros_may_differ &= zeros_may_differ;"),
    ("A value keeps changing in lanes that have left an inner loop", "vplan/body/predicate.cpp",
     "builder_.select(lanes_[block].mask, copy, inner->latest[k])", "builder_.select(lanes_[block].mask, copy, copy)"),
    ("A store to one element takes the first active lane", "vplan/widen/memory.cpp",
     "lanes_.last_lane(", "lanes_.first_lane("),
    ("A narrowed average accepts any rounding constant", "vplan/body/narrow.cpp",
     "constant_arg(sum) != 1 ||", "!constant_arg(sum) ||"),
    ("`x + 0.0` is folded to `x`", "ir/simplify.cpp", "(keeps_zeros || is_fast)", "(keeps_zeros || !is_fast)"),
    ("A bounds proof is off by one", "analysis/prover.cpp", "room.add(-1)", "room"),
    ("A flat subscript is compared with one of several", "analysis/aliasing.cpp",
     "!are_cut_alike(function, a.index, b.index)", "(are_cut_alike(function, a.index, b.index) && false)"),
    ("A group of loads rises past a store that has sunk", "vplan/recipes/accesses.cpp",
     "sinks_to(other)) >= place", "other) >= place"),
    ("A pack of loads rises past a store that has sunk", "vplan/slp/packs.cpp",
     "moved = place_of(other);", "moved = other;"),
    ("A `fast` sum depends on where its array starts", "vplan/widen/carried.cpp",
     "lanes_.window(last, last, count)", "lanes_.window(last, last, builder_.binary(Op::And, count, 0))"),
]  # fmt: skip


def build() -> None:
    subprocess.run(["cmake", "--build", ROOT / "build", "--target", "fuzz"], check=True, stdout=subprocess.DEVNULL)


def hunt() -> str:
    command = [str(ROOT / "build/fuzz"), f"count={MOST_PROGRAMS}", "kinds=1", "examples=0"]
    run = subprocess.run(command, check=False, capture_output=True, text=True)
    programs = re.match(r"\d+", run.stdout)
    if programs is None:
        raise SystemExit(f"error: the fuzzer did not run: {run.stderr}")
    return programs[0] if run.returncode == 1 else f"not in {programs[0]}"


def main() -> None:
    chosen = [BUGS[int(number) - 1] for number in sys.argv[1:]] or BUGS
    for description, name, text, bug in chosen:
        path = ROOT / name
        source = path.read_text(encoding="utf-8")
        if text not in source:
            raise SystemExit(f"error: {name} no longer holds `{text}`")
        try:
            path.write_text(source.replace(text, bug, 1), encoding="utf-8")
            build()
            print(f"| {description} | {hunt()} |", flush=True)
        finally:
            path.write_text(source, encoding="utf-8")
    build()


if __name__ == "__main__":
    main()
