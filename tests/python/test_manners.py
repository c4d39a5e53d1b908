"""What Python's users expect of any library."""

import inspect
import traceback

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import lanewise

M = np.arange(12.0).reshape(3, 4)


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f8"])
@pytest.mark.parametrize(("text", "shape"), [("m + 1", (3, 4)), ("m[:1]", (3, 4)), ("m[0]", (2, 4)), ("sum(m)", ())])
def test_out_takes_the_result(text, shape, dtype):
    out = np.empty(shape, dtype)
    assert lanewise.evaluate(text, m=M, out=out) is out
    assert_array_equal(out, np.broadcast_to(eval(text, dict(vars(np)), {"m": M}), shape))


@pytest.mark.parametrize(
    "text", ["m[::-1] + m.T", "m @ m", "m - sum(m, axis=0)", "cumsum(m.T, axis=1)", "m[m[:, 0] >= 0]"]
)
def test_out_may_be_an_operand(text):
    m = np.arange(25.0).reshape(5, 5)
    expected = eval(text, dict(vars(np)), {"m": m})
    assert_array_equal(lanewise.evaluate(text, m=m, out=m), expected)


@pytest.mark.parametrize(
    "out", [np.empty((3, 5)), np.empty((3, 4), int), np.empty(4), [0.0], np.broadcast_to(0.0, (3, 4))]
)
def test_an_out_that_does_not_fit(out):
    with pytest.raises(lanewise.ArgumentError):
        lanewise.evaluate("m + 1", m=M, out=out)


def test_a_variable_called_out_is_not_overwritten():
    m, out, text = M, np.zeros_like(M), "m + 1"
    assert_array_equal(lanewise.evaluate(text, **locals()), m + 1)
    assert_array_equal(lanewise.evaluate("out + 1", out=out), out + 1)
    assert not out.any()


def test_out_is_written_unless_it_comes_with_a_namespace():
    def by_name(m, unused, out):
        lanewise.evaluate("m + 1", m=m, unused=unused, out=out)

    def passing_on(text, **operands):
        lanewise.evaluate(text, **operands)

    def by_copy(m, unused, out):
        names = dict(locals())
        passing_on("m + 1", **names)

    def with_nothing_else(m, out):
        lanewise.evaluate("m + 1", **locals())

    out = np.zeros_like(M)
    by_copy(M, 0, out)
    with_nothing_else(M, out)
    assert not out.any()
    by_name(M, 0, out)
    assert_array_equal(out, M + 1)


@pytest.mark.parametrize("target", ["auto", "interp"])
def test_what_a_mask_keeps_must_fill_out_exactly(target):
    with pytest.raises(lanewise.Error, match=r"shapes \(3,\) and \(1,\)"):
        lanewise.evaluate("m[m > 10]", {"target": target}, m=M, out=np.zeros(3))


@pytest.mark.parametrize("text", ["sum(m)", "argmax(m)", "any(m)", "max(single)", "sum(half)", "m[0, 1]"])
def test_a_scalar_result_is_numpys(text):
    operands = {"m": M, "single": M.astype("f4"), "half": M.astype("f2")}
    expected = eval(text, dict(vars(np)), operands)
    result = lanewise.evaluate(text, **operands)
    assert (type(result), result) == (type(expected), expected)


@pytest.mark.parametrize(
    "name", ["θ", "größe", "温度", "\u00b5", "f32", "bool", "u8", "f16", "bit", "true", "var", "axis", "T"]
)
def test_any_name_is_an_operand(name):
    expected = (2 * M.T + M[0, 0]).sum(axis=0)
    assert_array_equal(lanewise.evaluate(f"sum(2 * {name}.T + f32({name}[0, 0]), axis=0)", **{name: M}), expected)


def test_a_sign_that_is_not_ascii_is_no_part_of_a_name():
    with pytest.raises(lanewise.Error, match="unknown name"):
        lanewise.evaluate("x²", x=M, x2=M)


def test_either_byte_order():
    swapped = M.astype(">f8")
    assert_array_equal(lanewise.evaluate("a * b", a=swapped, b=np.array(2, ">i4")), 2 * M, strict=True)
    sums = lanewise.compile("kernel k(x: f64[n], y: out f64[n]) { for i in 1..n { y[i] = x[i - 1] + x[i] } }").k
    row = swapped[1]
    assert sums(row, row) is row
    assert row.tolist() == [4, 9, 15, 22]
    with pytest.raises(lanewise.ArgumentError, match="overlap in part"):
        sums(row[1:], row[:-1])
    row.flags.writeable = False
    with pytest.raises(lanewise.ArgumentError, match="read-only"):
        sums(M[0], row)


def test_labels_must_match_where_axes_broadcast():
    frame = pd.DataFrame(M, columns=list("abcd"))
    assert_array_equal(lanewise.evaluate("m - s", m=frame, s=frame.mean()), M - M.mean(0))
    with pytest.raises(lanewise.ArgumentError, match="labels"):
        lanewise.evaluate("m - s", m=frame, s=frame.mean()[::-1])
    square = xr.DataArray(M[:, :3], dims=("y", "x"))
    with pytest.raises(lanewise.ArgumentError, match="labels"):
        lanewise.evaluate("m - s", m=square, s=square.mean("x"))
    assert lanewise.evaluate("sum(s - sum(m, axis=1) / 3) + m[0, 0]", m=square, s=square.mean("x")) == 0


def test_signature():
    module = lanewise.compile("kernel k(a: f32, y: out f32[n], x: f32[n]) {}\nkernel decay(lambda: f64, t: f64) {}")
    assert str(inspect.signature(module.k)) == "(a: 'f32', y: 'out f32[n]' = None, x: 'f32[n]')"
    assert str(inspect.signature(module.decay)) == "(lambda: 'f64', /, t: 'f64')"


def test_explain_shows_the_source_as_text():
    source = "kernel k(x: mut i64[n]) {  # <script>\n  for i in 1..n { x[i] = x[i - 1] * x[i - 1] }\n}"
    explanation = lanewise.compile(source).k.explain()
    assert [loop.line for loop in explanation] == [2]
    assert str(explanation).splitlines()[1:3] == [
        "2 |   for i in 1..n { x[i] = x[i - 1] * x[i - 1] }",
        "  |   ^ scalar",
    ]
    assert "&lt;script&gt;" in explanation._repr_html_()
    assert "<script>" not in explanation._repr_html_()


@pytest.mark.parametrize("options", [{}, {"file_name": "a: b.lw"}])
def test_a_traceback_shows_each_message_once(options):
    with pytest.raises(lanewise.Error) as caught:
        lanewise.compile("kernel k() -> f64 {\n  let a = nope\n  return sqr(2)\n}", **options)
    shown = "".join(traceback.format_exception_only(caught.value))
    assert (shown.count("unknown name `nope`"), shown.count("unknown function `sqr`")) == (1, 1)
    assert shown.count("did you mean `sqrt`") == 1
    assert caught.value.__notes__[0].split() == ["let", "a", "=", "nope", "^", "return", "sqr(2)", "^"]


@pytest.mark.parametrize("target", ["auto", "interp"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m + x", r"shapes \(3, 4\) and \(5,\) do not broadcast"),
        ("sum(m[1:] * x)", r"shapes \(2, 4\) and \(5,\) do not broadcast"),
        ("sum(m @ m)", r"shapes \(3, 4\) and \(3, 4\) do not fit a matrix product"),
        ("sum(m[x > 0])", r"shapes \(3, 4\) and \(5,\) of an array and its mask"),
        ("sum(m, axis=2)", "axis 2 is out of range for an array of 2 dimensions"),
        ("sum(m, axis=(0, -2))", "axis 0 is given twice"),
        ("x[-6]", "index -6 is out of range for `x`, whose length there is 5"),
    ],
)
def test_errors_name_the_shapes(text, message, target):
    with pytest.raises(lanewise.Error, match=message):
        lanewise.evaluate(text, {"target": target}, m=M, x=np.ones(5))
