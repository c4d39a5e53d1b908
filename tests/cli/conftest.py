import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Command:
    """The lanewise command, run in the current folder."""

    path = os.environ.get("LANEWISE", str(ROOT / "build/lanewise"))

    def __call__(self, *words, status=0, **options):
        done = subprocess.run([self.path, *words], capture_output=True, text=True, errors="replace", **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def error(self, *words, status=1, **options):
        done = self(*words, status=status, **options)
        assert done.stdout == ""
        assert "error: " in done.stderr
        assert "Sanitizer" not in done.stderr
        return done.stderr

    def read(self, value, *words):
        """What the command makes of a VALUE."""
        return self.json("eval", "x", value, *words)["result"]


@pytest.fixture
def lanewise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in (ROOT / "examples").glob("*.lw"):
        Path(example.name).write_text(example.read_text())
    return Command()
