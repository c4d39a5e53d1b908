"""Builds the C and ISPC kernels with each compiler, as the libraries that bench_kernels loads."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

KERNELS = Path(__file__).resolve().parent.parent / "kernels"
BASELINE = "scalar"

EXACT_FLAGS = ["-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]
C_VARIANTS = {
    "avx512": {
        "512": ["-march=native", "-mprefer-vector-width=512"],
        "256": ["-march=native", "-mprefer-vector-width=256"],
    },
    "avx2": {
        "generic": ["-march=x86-64-v3"],
        "tuned": ["-march=x86-64-v3", "-mtune=native"],
    },
}
ISPC_VARIANTS = {
    "avx512": ["avx512skx-i32x8", "avx512skx-i32x16", "avx512skx-i16x32", "avx512skx-i8x64"],
    "avx2": ["avx2-i32x8", "avx2-i32x16", "avx2-i8x32"],
}


@dataclass(frozen=True)
class Compiler:
    path: str
    family: str
    version: str

    @property
    def name(self) -> str:
        return f"{self.family} {self.version}"


def identify(command: str) -> Compiler:
    path = shutil.which(command)
    if path is None:
        raise SystemExit(f"error: there is no compiler called {command}")
    banner = subprocess.check_output([path, "--version"], text=True).lower()
    family = next((name for name in ("ispc", "clang") if name in banner), "gcc")
    version = re.search(r"(\d+\.\d+)\.\d+", banner)
    return Compiler(path, family, version[1] if version else "")


def installed() -> list[str]:
    return [command for command in ("gcc", "clang", "ispc") if shutil.which(command)]


def build_library(compiler: Compiler, flags: list[str], library: Path) -> None:
    objects = []
    for source in sorted(KERNELS.rglob("*.ispc" if compiler.family == "ispc" else "*.c")):
        objects.append(library.with_name(f"{source.parent.name}_{source.stem}.o"))
        mode = ["--pic", "--woff"] if compiler.family == "ispc" else ["-fPIC", "-w", "-c"]
        subprocess.run([compiler.path, "-O3", *mode, *flags, source, "-o", objects[-1]], check=True)
    # Linked without -ffast-math, which would flush subnormals in the whole process. Some ISPC releases put the same
    # helper into every object.
    subprocess.run(
        ["cc", "-shared", "-Wl,--allow-multiple-definition", *objects, "-lmvec", "-lm", "-o", library], check=True
    )


def variants(compiler: Compiler, target: str) -> dict[str, tuple[list[str], list[str]]]:
    """The flags for exact kernels and for fast ones, by the variant's name."""
    if compiler.family == "ispc":
        return {
            isa: ([f"--target={isa}", "--opt=disable-fma"], [f"--target={isa}", "--opt=fast-math"])
            for isa in ISPC_VARIANTS[target]
        }
    fast = ["-ffast-math", *(["-fveclib=libmvec"] if compiler.family == "clang" else [])]
    return {name: (flags + EXACT_FLAGS, flags + fast) for name, flags in C_VARIANTS[target].items()}


def build(compilers: list[Compiler], target: str, folder: Path) -> None:
    """Each library is called `COMPILER,VARIANT`. The first C compiler also builds the scalar baseline."""
    first = next(compiler for compiler in compilers if compiler.family != "ispc")
    scalar = ["-march=x86-64-v3", "-fno-tree-vectorize", "-fno-tree-slp-vectorize", *EXACT_FLAGS]
    builds = {BASELINE: (first, scalar, scalar)}
    for compiler in compilers:
        for variant, (exact, fast) in variants(compiler, target).items():
            builds[f"{compiler.name},{variant}"] = (compiler, exact, fast)

    folder.mkdir(parents=True, exist_ok=True)
    for stale in [*folder.glob("*.so"), *folder.glob("*.fast")]:
        if stale.stem not in builds:
            stale.unlink()
    newest_source = max(path.stat().st_mtime for path in [*KERNELS.rglob("*"), Path(__file__)])
    for name, (compiler, exact, fast) in builds.items():
        for library, flags in ((folder / f"{name}.so", exact), (folder / f"{name}.fast", fast)):
            if not library.exists() or library.stat().st_mtime < newest_source:
                build_library(compiler, flags, library)
