"""Runs the commands and programs that the README and docs/ show. A fence's language says how:

lw        must pass `lanewise check`; a first line `# name.lw` saves it for later blocks
console   `$` lines are run, and must print what follows them; `...` stands for any text
pycon     a doctest
c, cpp    built against build/liblanewise.so and run, if it has a `main`
sh        set-up and long runs, whose scripts must exist
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def shell(command, **options):
    return subprocess.run(
        ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def check_program(text):
    if name := re.match(r"# (\S+\.lw)\n", text):
        Path(name[1]).write_text(text)
    done = shell("lanewise check -", input=text)
    assert done.returncode == 0, done.stdout


def run_session(text):
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        done = shell(command)
        assert (done.returncode != 0) == ("error:" in expected), f"{command}\n{done.stdout}"
        assert doctest.OutputChecker().check_output(expected, done.stdout, LOOSELY), f"{command}\n{done.stdout}"


def run_doctest(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "the block", None, 0)
    assert doctest.DocTestRunner(optionflags=LOOSELY).run(test, clear_globs=False).failed == 0
    names.update(test.globs)


def build_and_run(text, language):
    compiler = {"c": "cc -std=c99 -x c", "cpp": "c++ -std=c++20 -x c++"}[language]
    flags = "-Wall -Wextra -Werror -I runtime/include -L build -llanewise"
    done = shell(f"{compiler} - {flags} -o program && LD_LIBRARY_PATH=build ./program", input=text)
    assert done.returncode == 0, done.stdout
    assert done.stdout.splitlines() == re.findall(r"Prints: (.*?)(?: \*/)?$", text, re.MULTILINE)


@each_page
def test_the_examples_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{ROOT / 'build'}:{Path(sys.executable).parent}", prepend=os.pathsep)
    for folder in ("bench", "build", "examples", "runtime", "tests"):
        Path(folder).symlink_to(ROOT / folder)
    names = {}
    for language, text in FENCE.findall(page.read_text()):
        if language == "lw":
            check_program(text)
        elif language == "console":
            run_session(text)
        elif language == "pycon":
            run_doctest(text, names)
        elif language in ("c", "cpp") and " main(" in text:
            build_and_run(text, language)
        elif language == "sh":
            for script in re.findall(r"(?<![\w/])(?:scripts|bench|\.ci)/[\w./-]+", text):
                assert (ROOT / script).exists()


@each_page
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"`.*?`", "", FENCE.sub("", page.read_text())))
    assert [target for target in targets if not (page.parent / target).exists()] == []
