"""check, compile and explain."""

from itertools import pairwise
from pathlib import Path

import pytest

TWO_LOOPS = """kernel k(x: u32[n], y: mut u32[n]) {
  y = x + 1  # <script>alert("&")</script>
  for i in 1..n {
    y[i] = y[y[i - 1]]
  }
}
"""
WARNS = "kernel k(x: f32[n]) -> f64 { var s = 0.0; for i in 0..n { s += x[i] }; return s }"


def test_check_reports_every_error_with_a_caret(lanewise):
    assert lanewise("check", "saxpy.lw").stderr == ""
    Path("bad.lw").write_text("kernel k(total: i32) {\n  let a = totl\n  let b: bool = 1.5\n}\n")
    report = lanewise.error("check", "bad.lw")
    assert "bad.lw:2:11: error:" in report
    assert "`total`" in report
    assert "bad.lw:3:" in report
    assert report.count("^") == 2


def test_a_warning_is_no_failure(lanewise):
    assert "<stdin>:1:" in lanewise("check", "-", input=WARNS).stderr


@pytest.mark.parametrize(
    ("stage", "text"), [("ssa", "fmul"), ("analysis", "loop"), ("vplan", "fmul"), ("dot", "digraph"), ("asm", "vmulps")]
)
def test_every_stage_prints(lanewise, stage, text):
    assert text in lanewise("compile", "saxpy.lw", "--emit", stage, "--target", "avx2").stdout


def test_every_pass_prints_what_it_leaves(lanewise):
    report = lanewise.error("compile", "saxpy.lw", "--print-after", "inline", status=2)
    assert "there is no pass `inline`" in report
    passes = report.split("there are ")[1].strip().split(", ")
    texts = {name: lanewise("compile", "saxpy.lw", "--print-after", name, "--target", "avx2").stdout for name in passes}
    assert all("f32" in text for text in texts.values())
    assert "fmul f32x8" not in texts[passes[0]]
    assert "fmul f32x8" in texts[passes[-1]]


@pytest.mark.parametrize("words", [[], ["--emit", "ssa", "--print-after", "vectorize"]])
def test_compile_prints_one_thing(lanewise, words):
    assert "--print-after" in lanewise.error("compile", "saxpy.lw", *words, status=2)


@pytest.mark.parametrize("target", ["scalar", "avx2", "avx512"])
@pytest.mark.parametrize("example", ["saxpy", "drawdown", "heat", "mandelbrot", "trips"])
def test_verifying_changes_no_code(lanewise, example, target):
    words = ("compile", f"{example}.lw", "--emit", "asm", "--target", target)
    assert lanewise(*words).stdout == lanewise(*words, "--verify", "true").stdout


def test_explain_and_compile_show_specialised_code(lanewise):
    Path("rows.lw").write_text(
        "kernel k(y: mut f32[n, m], a: f32) { for i in 0..n { for j in 0..m { y[i, j] *= a } } }"
    )
    assert "unrolled in full" not in lanewise("explain", "rows.lw").stdout
    assert "unrolled in full" in lanewise("explain", "rows.lw", "--specialize", "m=3").stdout
    assert "2.5" in lanewise("compile", "rows.lw", "--emit", "ssa", "--specialize", "a=2.5").stdout
    assert "`width`" in lanewise.error("explain", "rows.lw", "--specialize", "width=3")


def test_explain_as_json(lanewise):
    statement, loop = lanewise.json("explain", "-", "--target", "avx2", input=TWO_LOOPS)["loops"]
    assert [statement[key] for key in ("kernel", "line", "vectorized", "lanes")] == ["k", 2, True, 8]
    assert [loop[key] for key in ("line", "vectorized", "lanes")] == [3, False, 1]
    assert "`y" in loop["reason"]
    assert 4 in loop["culprit_lines"]


def test_explain_annotates_the_source(lanewise):
    lines = lanewise("explain", "-", "--target", "avx2", input=TWO_LOOPS).stdout.splitlines()
    following = {line.split("|")[0].strip(): after for line, after in pairwise(lines)}
    assert "^ vectorized: 8 lanes" in following["2"]
    assert "^ scalar" in following["3"]
    assert "holds back the loop on line 3" in following["4"]


def test_the_page_stands_alone_and_keeps_text_as_text(lanewise):
    lanewise("explain", "-", "--target", "avx2", "--html", "k.html", input=TWO_LOOPS)
    page = Path("k.html").read_text()
    assert '&lt;script&gt;alert("&amp;")' in page
    assert page.count("<script>") == 1
    assert "src=" not in page
    assert "href=" not in page
    panes = page.split('<div class="pane">')[1:]
    assert len(panes) == 4
    assert all('data-line="2"' in pane for pane in panes)
    # The second loop stays scalar, so it has no recipes.
    assert all('data-line="4"' in pane for pane in panes if not pane.startswith("<h3>Plan"))


def test_the_page_never_replaces_the_program(lanewise):
    assert "overwrite" in lanewise.error("explain", "saxpy.lw", "--html", "./saxpy.lw", status=2)


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["compile", "--emit", "ssa"],
        ["explain"],
        ["explain", "--json"],
        ["explain", "--html"],
        ["run", "x=[1]"],
        ["run", "x=[1]", "--json"],
        ["bench", "x=[1]", "--target", "interp"],
        ["bench", "x=[1]", "--target", "interp", "--json"],
    ],
)
def test_every_command_prints_a_warning_once(lanewise, words):
    assert lanewise(words[0], "-", *words[1:], input=WARNS).stderr.count("warning: ") == 1
