#!/usr/bin/env python3
"""Plants plausible bugs in the compiler, one at a time, and reports how the tests find each.

It edits the source tree and rebuilds in build/, and puts each file back afterwards. Arguments pick bugs by number.
`--check` only checks that each bug's text is still in its file.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
MOST_PROGRAMS = 30_000


def build(target: str) -> None:
    subprocess.run(["cmake", "--build", ROOT / "build", "--target", target], check=True, stdout=subprocess.DEVNULL)


def output_of(program: str, *arguments: str) -> str:
    build(Path(program).name)
    command = [str(ROOT / "build" / program), *arguments]
    run = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
    if run.returncode not in (0, 1):
        raise SystemExit(f"error: {program} did not run to its end: {run.stderr}")
    return run.stdout


def random_programs() -> str | None:
    output = output_of("fuzz", f"count={MOST_PROGRAMS}", "kinds=1", "examples=0")
    programs = int(output.split()[0])
    return f"{programs} random programs" if programs < MOST_PROGRAMS else None


def file_tests() -> str | None:
    failed = re.findall(r"^tests/files/(\S+\.lw):", output_of("tests/files/test_files", "tests/files"), re.MULTILINE)
    # Snapshots do not count, since they are regenerated whenever the cost model changes.
    return summary({name for name in failed if not name.startswith("plans/")})


def unit_tests() -> str | None:
    return summary(set(re.findall(r"FAILED  \] (\w+\.\w+)", output_of("tests/vplan/test_vplan"))))


def summary(failed: set[str]) -> str | None:
    if len(failed) > 3:
        return f"{len(failed)} tests"
    return ", ".join(f"`{name}`" for name in sorted(failed)) or None


class Bug(NamedTuple):
    description: str
    file: str
    text: str
    replacement: str
    judge: Callable[[], str | None] = random_programs  # Says what found the bug, if anything did.


BUGS = [
    Bug("A reduction folds the idle lanes of the tail", "vplan/recipes/reduction.cpp",
        "step.out.select(active, next, pieces[k])", "step.out.select(active, next, next)"),
    Bug("A load under a mask reads the masked-off lanes", "vplan/build/translator.cpp",
        "Op::Load && is_safe_in_any_lane)", "Op::Load && !is_safe_in_any_lane)"),
    Bug("A store runs before the last exit is tested", "vplan/transforms/order_recipes.cpp",
        "if (has(recipe.kind, kWrites) || updates_state)", "if (recipe.kind == RecipeKind::Call || updates_state)"),
    Bug("A dependence's distance is rounded up to a power of two", "vplan/plan/plan.cpp",
        "std::bit_floor(", "std::bit_ceil("),
    Bug("A run-time distance is taken to be one more", "vplan/execute/runtime_checks.cpp",
        "behind, ahead), steps,", "behind, ahead), builder_.binary(Op::Add, steps, 1),"),
    Bug("A vector's bounds check lets the index equal the extent", "vplan/transforms/monotone_index.cpp",
        "derive_.binary(Op::ULt, high_, extent)", "derive_.binary(Op::ULe, high_, extent)"),
    Bug("A float minimum forgets which zero came first", "vplan/transforms/zero_signs.cpp",
        "ZeroSign::Ignored : ZeroSign::MayDiffer", "ZeroSign::Ignored : ZeroSign::Same"),
    Bug("A value keeps changing in lanes that have left an inner loop", "vplan/build/predicate.cpp",
        "builder_.select(masks_[block].mask, copy, inner->latest[k])",
        "builder_.select(masks_[block].mask, copy, copy)"),
    Bug("A store to one element takes the first active lane", "vplan/recipes/memory.cpp",
        "last_lane(step.out,", "first_lane(step.out,"),
    Bug("A narrowed average accepts any rounding constant", "vplan/transforms/narrow_idioms.cpp",
        "(constant_arg(sum) != 1 &&", "(!constant_arg(sum) &&", file_tests),
    Bug("`x + 0.0` is folded to `x`", "ir/simplify.cpp", "(keeps_zeros || is_fast)", "(keeps_zeros || !is_fast)"),
    Bug("A bounds proof is off by one", "analysis/prover.cpp", "room.add(-1)", "room"),
    Bug("A flat subscript is compared with one of several", "analysis/aliasing.cpp",
        "!are_cut_alike(function, a.index, b.index)", "(are_cut_alike(function, a.index, b.index) && false)"),
    Bug("A group of loads rises past a store that has sunk", "vplan/transforms/form_interleave_groups.cpp",
        "other.done_at >= states_[leader].time", "other.time >= states_[leader].time"),
    Bug("A pack of loads rises past a store that has sunk", "vplan/slp/packs.cpp",
        "moved = done_at(other);", "moved = other;"),
    Bug("A `fast` sum depends on where its array starts", "vplan/recipes/reduction.cpp",
        "window(step.out, last, last, count)", "window(step.out, last, last, step.out.binary(Op::And, count, 0))"),
    # Every other caller splits for a new region, which is empty.
    Bug("`split_block` leaves the exit stale when `sink_after` moves a region", "vplan/plan/plan.cpp",
        "if (regions[parent].exit == block)",
        "if (regions[parent].exit == block && control_of(region) == RecipeId::none)", file_tests),
    Bug("A pass keeps a stale trip count", "opt/scalar/prove_branches.cpp",
        "kernel.changed_exits(block);", "", file_tests),
    Bug("Failing blocks are roots of the post-dominator tree", "analysis/graph/post_dominators.cpp",
        "function_[block].terminator == ir::Terminator::Return", "function_[block].successors().empty()", file_tests),
    # No whole compile brings poison to packing, since `eliminate_loads` copies the kernel without its dead edges.
    Bug("Packing treats a poison input as a value", "vplan/slp/price.cpp",
        "if (varying == 0) return 0;",
        "if (function_[pack.lanes[0]].op == Op::Poison) work_.instructions += 99;\n    if (varying == 0) return 0;",
        unit_tests),
    Bug("A recipe emits an operation that it did not price", "vplan/recipes/memory.cpp",
        "if (is_masked) bill.emit({Op::Shuffle, bill.mask_type(type.lanes)}, pieces);", "", file_tests),
]  # fmt: skip


def check_texts() -> None:
    for bug in BUGS:
        count = (ROOT / bug.file).read_text(encoding="utf-8").count(bug.text)
        if count != 1:
            raise SystemExit(f"error: {bug.file} holds `{bug.text}` {count} times, not once")


def plant_and_judge(bug: Bug) -> str | None:
    path = ROOT / bug.file
    source = path.read_text(encoding="utf-8")
    try:
        path.write_text(source.replace(bug.text, bug.replacement), encoding="utf-8")
        return bug.judge()
    finally:
        path.write_text(source, encoding="utf-8")


def main() -> None:
    check_texts()
    if sys.argv[1:] == ["--check"]:
        return
    chosen = [BUGS[int(number) - 1] for number in sys.argv[1:]] or BUGS
    for judge in {bug.judge for bug in chosen} - {random_programs}:
        if failed := judge():
            raise SystemExit(f"error: with no bug planted, these fail: {failed}")
    missed = 0
    for bug in chosen:
        finder = plant_and_judge(bug)
        missed += finder is None
        print(f"| {bug.description} | {finder or 'nothing'} |", flush=True)
    for target in ("fuzz", "test_files", "test_vplan"):
        build(target)
    if missed:
        raise SystemExit(f"error: {missed} of the bugs went unseen")


if __name__ == "__main__":
    main()
