"""Runs clang-tidy on each unit of a freshly configured build, and on any other SOURCE: tidy.py BUILD_FOLDER SOURCE...

A unit (see `lanewise_unify`) includes its sources, but some checks look only at the main file. So each unit is
rewritten to hold its sources' text, and the positions in what clang-tidy says are mapped back.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# A macro directive makes readability-duplicate-include forget the includes before it.
SEPARATOR = "#undef LANEWISE_NEXT_SOURCE\n"


@dataclass
class Unit:
    path: Path
    sources: list[Path]
    is_built: bool = True

    def position_of(self, line: int) -> str:
        for source in self.sources:
            length = source.read_text(encoding="utf-8").count("\n") + 1
            if line <= length:
                return f"{source}:{line}"
            line -= length
        raise ValueError(f"{self.path} is too short")


def find_units(build: Path, sources: set[Path]) -> list[Unit]:
    commands = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    built = {Path(command["file"]) for command in commands}
    units = []
    for path in sorted(built):
        if path.parent.name == "Unity":
            included = re.findall(r'^#include "(.*)"$', path.read_text(encoding="utf-8"), re.MULTILINE)
            units.append(Unit(path, [Path(name) for name in included]))
    alone = sources.difference(*(unit.sources for unit in units))
    return units + [Unit(source, [source], source in built) for source in sorted(alone)]


def passes(build: Path, unit: Unit) -> bool:
    command = ["clang-tidy-19", "-p", str(build), "--quiet", "--extra-arg=-fno-caret-diagnostics", str(unit.path)]
    if unit.path not in unit.sources:
        texts = (source.read_text(encoding="utf-8") for source in unit.sources)
        unit.path.write_text(SEPARATOR.join(texts), encoding="utf-8")
        command.append(f"--extra-arg=-iquote{unit.sources[0].parent}")
    if not unit.is_built and unit.path.suffix == ".c":  # It could be given a neighbour's command for C++.
        command += ["--", "-Iruntime/include"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    position = re.compile(re.escape(str(unit.path)) + r":(\d+)")
    print(position.sub(lambda found: unit.position_of(int(found[1])), done.stdout), end="", flush=True)
    return done.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    units = find_units(build, {Path(name).resolve() for name in sys.argv[2:]})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(build, unit), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
