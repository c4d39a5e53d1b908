"""run, eval and bench."""

from pathlib import Path

import numpy as np
import pytest

SAXPY = ("run", "saxpy.lw", "a=2", "x=[1,2,3]", "y=[10,20,30]")


def test_run_previews_results_and_writable_arrays(lanewise):
    assert lanewise(*SAXPY).stdout == "y: f32[3] = [12.0, 24.0, 36.0]\n"
    printed = lanewise("run", "drawdown.lw", "price=[4,2,3]").stdout
    assert printed == "result: f64 = 0.5\nfall: f64[3] = [0.0, 0.5, 0.25]\n"


def test_a_preview_leaves_out_the_middle_and_json_does_not(lanewise):
    values = f"x={list(range(100))}"
    assert lanewise("eval", "x", values).stdout == "[0, 1, 2, 3, 4, ..., 95, 96, 97, 98, 99]\n"
    assert lanewise.read(values) == list(range(100))


def test_json_holds_the_arrays_that_no_file_took(lanewise):
    assert lanewise.json(*SAXPY) == {"results": [], "arrays": {"y": [12, 24, 36]}}
    assert lanewise.json(*SAXPY, "-o", "y=y.npy") == {"results": [], "arrays": {}}
    assert np.load("y.npy").tolist() == [12, 24, 36]


def test_json_numbers_round_trip(lanewise):
    assert lanewise.read("x=[nan,inf,-inf,0.1,1e-320]") == ["nan", "inf", "-inf", 0.1, 1e-320]
    assert lanewise.read(f"x=[{2**64 - 1},1]") == [2**64 - 1, 1]
    assert lanewise.read("x=[true,false]") == [True, False]


def test_the_program_may_come_from_standard_input(lanewise):
    source = "\ufeffkernel k(a: i32) -> (i32, bool) {\r\n  return -a, a > 0\r\n}\r\n"
    assert lanewise.json("run", "-", "a=-7", input=source)["results"] == [7, False]


def test_one_of_several_kernels_must_be_chosen(lanewise):
    source = "kernel one() -> i64 { return 1 }\nkernel two() -> i64 { return 2 }"
    assert lanewise.json("run", "-", "--kernel", "two", input=source)["results"] == [2]
    assert "one, two" in lanewise.error("run", "-", input=source, status=2)
    assert "one, two" in lanewise.error("run", "-", "--kernel", "three", input=source)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["a=2", "x=[1]"], "missing a value for 'y'"),
        (["a=2", "x=[1]", "y=[1]", "z=1"], "no parameter 'z'"),
        (["a=two", "x=[1]", "y=[1]"], "'two' is not a number"),
        (["a=2", "x=[[1]]", "y=[1]"], "needs rank 1"),
        (["a=2", "x=[1,2]", "y=[1]"], "saxpy.lw:2:"),
        (["a=2", "x=[1,2", "y=[1]"], "expected ',' or ']'"),
        (["a=2", "x=absent.npy", "y=[1]"], "absent.npy: No such file"),
        (["a=2", "x=[1]", "y=[1]", "-o", "x=x.npy"], "needs a mut or out array"),
        (["a=2", "x=[1]", "y=[1]", "-o", "y=absent/y.npy"], "absent/y.npy: No such file"),
    ],
)
def test_wrong_arguments_are_named(lanewise, values, cause):
    assert cause in lanewise.error("run", "saxpy.lw", *values)


def test_a_failure_shows_its_line(lanewise):
    Path("pick.lw").write_text("kernel pick(x: i32[n], k: i64) -> i32 {\n  return x[k]\n}\n")
    heading, line, caret = lanewise.error("run", "pick.lw", "x=[1,2,3]", "k=7").splitlines()[:3]
    assert heading.startswith("pick.lw:2:")
    assert "7" in heading
    assert line.endswith("return x[k]")
    assert "^" in caret


def test_limits_on_time_and_memory(lanewise):
    assert "20 ms" in lanewise.error("run", "-", "--timeout-ms", "20", input="kernel k() { while true {} }")
    scratch = "kernel k(n: i64) -> u8 { var t: u8[n]; t[n / 2] = 1; return t[n / 3] }"
    assert "100 bytes" in lanewise.error("run", "-", "n=101", "--scratch-limit", "100", input=scratch)
    output = "kernel k(n: i64, y: out u8[n]) { y = 1 }"
    assert "100 bytes" in lanewise.error("run", "-", "n=101", "--scratch-limit", "100", input=output)
    assert lanewise.json("run", "-", "n=100", "--scratch-limit", "100", input=output)["arrays"] == {"y": [1] * 100}
    assert "shape" in lanewise.error("run", "mandelbrot.lw", f"h={2**40}", f"w={2**40}", "limit=1")


@pytest.mark.parametrize(
    ("words", "result"),
    [
        (["2 * a + b", "a=[1,2]", "b=10"], [12, 14]),
        (["-a", "a=[[1,2],[3,4]]"], [[-1, -2], [-3, -4]]),
        (["sum(a > 1)", "a=[1,2,3]"], 2),
        (["sqrt(a)", "a=[1,4,9]"], [1, 2, 3]),
        (["a[1:] - a[:len(a) - 1]", "a=[1,4,9]"], [3, 5]),
        (["a + 1", "a:u8=[255]"], [0]),
        (["a / 2", "a=[1,3]"], [0.5, 1.5]),
        (["a / 2", "a=[1,3.0]"], [0.5, 1.5]),
        (["a // 2", "a=[-3,3]"], [-2, 1]),
        (["a // 2", "a=[-3,3.0]"], [-2, 1]),
        (["a % b", "a=[-90]", "b=360"], [270]),
        (["a % b", "a=[-90.0]", "b=360"], [270]),
        (["a ** -1", "a=[2,4]"], [0.5, 0.25]),
        (["sum(a > 0) / len(a)", "a=[1,-1,2,3]"], 0.75),
        (["a * (b / c)", "a=[4]", "b=1", "c=2"], [2]),
        (["a", "a=[1]", "b=no_such_file.csv", "unit price=[x]"], [1]),
        (["1 + 2"], 3),
        (["a + a", "a=true"], 2),
        (["a + a", "a:bool=true"], True),
        (["+x  // step", "x=[7,9]", "step=2"], [3, 4]),
        (["a[-1]", "a=[1,2,3]"], 3),
        (["a + b", "a=[1]", "b=[1,2]"], [2, 3]),
        (["größe * Δt + 价", "größe=[1,2]", "Δt=2", "价:f32=0.5"], [2.5, 4.5]),
    ],
)
def test_eval(lanewise, words, result):
    assert lanewise.json("eval", *words) == {"result": result}


@pytest.mark.parametrize(
    "formula",
    [
        "m - x",
        "m / sum(m, axis=1, keepdims=True)",
        "argmax(m, axis=0)",
        "x[x > 1]",
        "x[x > 9]",
        "m[m > 2]",
        "m[:, x != 2]",
        "m[:, x > 9]",
        "m.T @ m",
        "m[:, None, :] * x[:, None]",
    ],
)
def test_a_result_of_any_shape_is_numpys(lanewise, formula):
    operands = {"m": np.array([[1, 5, 3], [4, 2, 6]]), "x": np.array([1, 2, 3])}
    expected = eval(formula, {"sum": np.sum, "argmax": np.argmax}, operands)
    np.save("m.npy", np.asfortranarray(operands["m"]))
    words = ("eval", formula, "m=m.npy", "x=[1,2,3]")
    assert lanewise.json(*words, "-o", "y.npy") == {"result": expected.tolist()}
    np.testing.assert_array_equal(np.load("y.npy"), expected, strict=True)
    if expected.ndim > 2:
        assert "a table cannot hold 3 dimensions" in lanewise.error(*words, "-o", "y.csv")
    elif expected.size > 0:
        lanewise(*words, "-o", "y.csv")
        assert np.array_equal(np.loadtxt("y.csv", delimiter=",", ndmin=expected.ndim), expected)


def test_a_preview_has_a_line_for_each_row(lanewise):
    printed = lanewise("eval", "x[:, None, None] * x[:, None] + x", "x=[1,2]").stdout
    assert printed == "[[[2, 3],\n  [3, 4]],\n [[3, 4],\n  [5, 6]]]\n"


def test_a_scalar_takes_the_type_of_the_arrays(lanewise):
    np.save("x.npy", np.float32([1, 2]))
    lanewise("eval", "a * x", "a=0.1", "x=x.npy", "-o", "y.npy")
    assert np.load("y.npy").dtype == np.float32
    assert np.array_equal(np.load("y.npy"), np.float32(0.1) * np.float32([1, 2]))


def test_errors_in_an_expression_point_into_it(lanewise):
    assert lanewise.error("eval", "a + bb", "a=[1]").startswith("<expression>:1:5: error:")
    assert "(3,) and (2,) do not broadcast" in lanewise.error("eval", "a + b", "a=[1,2,3]", "b=[1,2]")


def test_trying_floats_adds_no_error_of_its_own(lanewise):
    report = lanewise.error("eval", "sum(x[k], axis=3)", "x=[1,2]", "k=[0]")
    assert "axis" in report.splitlines()[0]
    assert "f64" not in report


def test_bench_compares_targets_with_the_first(lanewise):
    targets = lanewise.json("bench", *SAXPY[1:])["targets"]
    for each in targets:
        assert each["speedup"] == pytest.approx(targets[0]["seconds"] / each["seconds"])
        assert each["elements_per_second"] == pytest.approx(3 / each["seconds"])
        assert each["bytes_per_second"] == pytest.approx(36 / each["seconds"])
    rows = lanewise("bench", *SAXPY[1:], "--target", targets[0]["target"]).stdout.splitlines()
    assert [row.split()[0] for row in rows] == ["target", targets[0]["target"]]


@pytest.mark.parametrize(
    ("formula", "message"),
    [("m[j]", "only index an array of one dimension"), ("j ** -1 + typo", "`typo`")],
)
def test_eval_reports_the_error_of_the_types_that_got_furthest(lanewise, formula, message):
    assert message in lanewise.error("eval", formula, "m=[[1,2],[3,4]]", "j=[0]")


def test_traps_can_be_warnings(lanewise):
    Path("trap.lw").write_text("kernel k(a: u8, b: u8) -> i32 { return a * b }")
    assert "wrap" in lanewise.error("run", "trap.lw", "a=16", "b=17")
    done = lanewise("run", "trap.lw", "a=16", "b=17", "--traps", "warn")
    assert "warning: " in done.stderr
    assert done.stdout.split()[-1] == "16"
