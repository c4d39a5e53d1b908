"""What the figures were measured on."""

import subprocess
from pathlib import Path

AVX512_FLAGS = {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}


def cpu_facts() -> dict[str, str]:
    first_core = Path("/proc/cpuinfo").read_text(encoding="utf-8").partition("\n\n")[0]
    pairs = (line.partition(":") for line in first_core.splitlines())
    return {name.strip(): value.strip() for name, _, value in pairs}


def targets() -> list[str]:
    """Those that this CPU runs, the widest first."""
    flags = set(cpu_facts()["flags"].split())
    needs = {"avx512": AVX512_FLAGS, "avx2": {"avx2", "fma", "bmi2"}}
    return [target for target, needed in needs.items() if needed <= flags]


def cpu_name() -> str:
    """With the family and model, since a virtual machine's name often hides the generation."""
    facts = cpu_facts()
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"


def caption(target: str, checkout: Path, compilers: list[str]) -> str:
    parts = [f"CPU: {cpu_name()}.", f"Target: `{target}`."]
    if compilers:
        parts.append(f"Peers: {', '.join(compilers)}.")
    if (checkout / ".git").exists():
        commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "--short", "HEAD"], text=True)
        parts.append(f"Commit: {commit.strip()}.")
    return " ".join(parts)
