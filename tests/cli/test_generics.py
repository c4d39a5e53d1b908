"""Generic kernels."""

from pathlib import Path

import numpy as np
import pytest

SOURCES = {
    "axpy.lw": "kernel axpy<T>(a: T, x: T[n], y: mut T[n]) { y += a * x }",
    "root.lw": "kernel root<T>(x: T[n], y: out T[n]) { y = sqrt(x) }",
    "odd.lw": "kernel odd<T>(x: T[n], y: out T[n]) { y = x & 1 }",
    "cast.lw": "kernel cast<T, U>(x: T[n], y: out U[n]) { y = U(x) }",
}


@pytest.fixture(autouse=True)
def files(lanewise):
    for name, source in SOURCES.items():
        Path(name).write_text(source + "\n")
    Path("t.csv").write_text("x\n1.5\n2\n")
    for dtype in ("f2", "f4", "f8", "i2"):
        np.save(f"{dtype}.npy", np.array([1, 2], dtype))
    np.save("two.npy", np.float32(2))


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["a=2", "x=[1,2]", "y=[10,20]"], "i64[2] = [12, 24]"),
        (["a=0.5", "x=[1,2]", "y=[10,20]"], "f64[2] = [10.5, 21.0]"),
        (["a=2", "x=t.csv:x", "y=[10,20]"], "f64[2] = [13.0, 24.0]"),
        (["a=2", "x=[]", "y=[]"], "i64[0] = []"),
        (["a=0.5", "x=t.csv:x", "y=f4.npy"], "f32[2] = [1.75, 3.0]"),
        (["a=0.1", "x=f2.npy", "y=[0,0]"], "f16[2] = [0.1, 0.2]"),
        (["a=2", "x=i2.npy", "y=i2.npy"], "i16[2] = [3, 6]"),
        (["a=two.npy", "x=[1,2]", "y=[0,0.5]"], "f32[2] = [2.0, 4.5]"),
        (["a=two.npy", "x=f8.npy", "y=[0,0]"], "f64[2] = [2.0, 4.0]"),
        (["--type", "T=u8", "a=2", "x=[1,200]", "y=[0,0]"], "u8[2] = [2, 144]"),
        (["a=2", "x=f8.npy", "y=i2.npy", "--type", "T=bf16"], "bf16[2] = [3.0, 6.0]"),
    ],
)
def test_what_binds_a_variable(lanewise, words, printed):
    assert lanewise("run", "axpy.lw", *words).stdout == f"y: {printed}\n"


def test_standard_input_may_bind_it(lanewise):
    assert lanewise.json("run", "axpy.lw", "a=0.5", "x=-", "y=-", input="2\n4\n")["arrays"] == {"y": [3, 6]}


def test_whole_numbers_become_floats_if_the_kernel_needs_them(lanewise):
    assert lanewise("run", "root.lw", "x=[4,9]").stdout == "y: f64[2] = [2.0, 3.0]\n"
    assert "would round 'x'; to allow that, pass --type T=f64" in lanewise.error("run", "root.lw", f"x=[{2**53 + 1}]")


def test_each_variable_is_bound_on_its_own(lanewise):
    assert lanewise("run", "cast.lw", "x=i2.npy", "--type", "U=f32").stdout == "y: f32[2] = [1.0, 2.0]\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["axpy.lw", "a=2", "x=f4.npy", "y=f8.npy"], "T is f32 in 'x' but f64 in 'y'; pass --type T="),
        (["axpy.lw", "a=0.5", "x=i2.npy", "y=[1,2]"], "T = i16 (from 'x'); pass --type T="),
        (["axpy.lw", "a=2", "x=absent.npy", "y=[1]"], "argument 'x': cannot read absent.npy"),
        (["axpy.lw", "a=2", "x=[1]", "y=[1]", "--type", "U=f32"], "no type variable 'U'; choose from T"),
        (["saxpy.lw", "a=2", "x=[1]", "y=[1]", "--type", "T=f32"], "--type is for generic kernels"),
        (["root.lw", "x=i2.npy"], "does not compile with T = i16 (from 'x'); pass --type T="),
        (["cast.lw", "x=[1]"], "no argument gives the type U"),
    ],
)
def test_a_type_that_does_not_fit_is_explained(lanewise, words, cause):
    assert cause in lanewise.error("run", *words)


@pytest.mark.parametrize(("word", "cause"), [("f32", "VARIABLE=TYPE"), ("T=float", "'float' is not a type")])
def test_a_malformed_option_is_wrong_usage(lanewise, word, cause):
    assert cause in lanewise.error("explain", "axpy.lw", "--type", word, status=2)


def test_explain_says_which_types_it_shows(lanewise):
    words = ("explain", "axpy.lw", "--target", "avx2")
    assert "axpy with T = f64 (by default); pass --type T=" in lanewise(*words).stdout
    assert "axpy with T = f32\n" in lanewise(*words, "--type", "T=f32").stdout
    assert "with T = f64 (by default)</h2>" in lanewise(*words, "--html").stdout
    for extra, name, lanes in [((), "f64", 4), (("--type", "T=f32"), "f32", 8)]:
        (loop,) = lanewise.json(*words, *extra)["loops"]
        assert (loop["types"], loop["lanes"]) == ({"T": name}, lanes)


def test_compile_says_so_in_a_comment(lanewise):
    words = ("compile", "axpy.lw", "--target", "avx2", "--emit")
    assembly = lanewise(*words, "asm").stdout
    assert assembly.startswith("; axpy with T = f64 (by default)")
    assert "vmulpd" in assembly
    assert "vmulps" in lanewise(*words, "asm", "--type", "T=f32").stdout
    assert lanewise(*words, "dot", "--type", "T=f32").stdout.startswith("// axpy with T = f32\n")
    assert "2.5" in lanewise(*words, "ssa", "--type", "T=f32", "--specialize", "a=2.5").stdout


@pytest.mark.parametrize("words", [["explain"], ["compile", "--emit", "ssa"]])
def test_a_body_that_refuses_the_default_asks_for_a_type(lanewise, words):
    report = lanewise.error(*words, "odd.lw")
    assert report.startswith("odd.lw:1:")
    assert "does not compile with T = f64 (by default); pass --type T=" in report
    lanewise(*words, "odd.lw", "--type", "T=i32")


def test_a_type_applies_to_the_kernels_that_have_its_variable(lanewise):
    source = Path("saxpy.lw").read_text() + SOURCES["odd.lw"]
    loops = lanewise.json("explain", "-", "--type", "T=u8", input=source)["loops"]
    assert [loop.get("types") for loop in loops] == [None, {"T": "u8"}]


def test_check_tries_the_types_that_are_named(lanewise):
    lanewise("check", "odd.lw")
    lanewise("check", "odd.lw", "--type", "T=i8")
    assert "T = f32" in lanewise.error("check", "odd.lw", "--type", "T=f32")


def test_bench_says_which_types_it_times(lanewise):
    words = ("bench", "cast.lw", "x=f4.npy", "--target", "scalar")
    assert lanewise(*words).stdout.startswith("cast with T = f32 (from 'x'), U = f64 (by default); pass --type U=")
    report = lanewise.json(*words, "--type", "U=i16")
    assert report["types"] == {"T": "f32", "U": "i16"}
    (scalar,) = report["targets"]
    assert scalar["bytes_per_second"] == pytest.approx(12 / scalar["seconds"])
