"""f16 and bf16."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from pathlib import Path

import numpy as np
import pytest

SCALE = "kernel scale(a: {0}, x: {0}[n], y: out {0}[n]) -> {0} {{ y = a * x; return a }}"

each_type = pytest.mark.parametrize("name", ["f16", "bf16"])


def magnitudes(name):
    """Every finite value from zero upwards, so that its index is its bits."""
    if name == "f16":
        return np.arange(0x7C00, dtype="u2").view("f2").astype("f8")
    return (np.arange(0x7F80, dtype="u4") << 16).view("f4").astype("f8")


def read_column(lanewise, name, numbers):
    Path("x.csv").write_text("x\n" + "".join(f"{number}\n" for number in numbers))
    lanewise("eval", "x", f"x:{name}=x.csv:x", "-o", "x.npy")
    return np.load("x.npy")


@each_type
def test_text_rounds_once_at_every_tie(lanewise, name):
    values = magnitudes(name)
    below, above = values[:-1], values[1:]
    ties = [Decimal(tie) for tie in (below + above) / 2]
    beyond_f64 = Context(prec=120)
    even = np.where(np.arange(len(ties)) % 2 == 0, below, above)
    assert np.array_equal(read_column(lanewise, name, ties), even)
    assert np.array_equal(read_column(lanewise, name, map(beyond_f64.next_minus, ties)), below)
    assert np.array_equal(read_column(lanewise, name, (f"-{beyond_f64.next_plus(tie)}" for tie in ties)), -above)


@each_type
def test_every_value_prints_the_fewest_digits_that_read_back(lanewise, name):
    values = magnitudes(name)
    np.save("all.npy", values)
    lanewise("eval", "x", f"x:{name}=all.npy", "-o", "all.csv")
    texts = Path("all.csv").read_text().split()
    assert np.array_equal(read_column(lanewise, name, texts), values)

    for index in range(1, len(values) - 1):
        digit_count = len(Decimal(texts[index]).normalize().as_tuple().digits)
        if digit_count == 1 or texts[index].endswith(".0"):
            continue
        low, high = (values[index - 1 : index + 1].mean(), values[index : index + 2].mean())
        for rounding in (ROUND_FLOOR, ROUND_CEILING):
            assert not low < float(Context(digit_count - 1, rounding).create_decimal(values[index])) < high


def test_printing(lanewise):
    printed = lanewise("eval", "x", "x:f16=[0.1,-0.0,3.14159,65504,6e-8,0.015625,-inf,nan]").stdout
    assert printed == "[0.1, -0.0, 3.14, 65504.0, 6e-08, 0.01563, -inf, nan]\n"
    assert lanewise.read("x:bf16=[0.1,1.01,1e30,257,inf]") == [0.1, 1.01, 1e30, 256, "inf"]


@pytest.mark.parametrize(
    ("name", "fits", "largest", "overflows"),
    [("f16", "65519.99999999999999999", 65504, "65520"), ("bf16", "3.396e38", 3.39e38, "3.397e38")],
)
def test_too_small_rounds_and_too_large_fails(lanewise, name, fits, largest, overflows):
    assert lanewise.read(f"x:{name}=[1e-60,1e-999,{fits},0xFF]") == [0, 0, largest, 255]
    for text in (overflows, "-1e999"):
        assert f"'{text}' is not a value of type {name}" in lanewise.error("eval", "x", f"x:{name}={text}")


@pytest.mark.parametrize(("name", "dtype", "tenth"), [("f16", "f2", 0.0999755859375), ("bf16", "f4", 0.10009765625)])
def test_a_kernel_takes_and_gives_them(lanewise, name, dtype, tenth):
    source = SCALE.format(name)
    printed = lanewise("run", "-", "a=0.1", "x=[1,-2]", "-o", "y=y.npy", input=source).stdout
    assert printed == f"result: {name} = 0.1\ny: {name}[2] = [0.1, -0.2] -> y.npy\n"
    assert np.load("y.npy").dtype == dtype
    assert np.load("y.npy").tolist() == [tenth, -2 * tenth]
    again = lanewise("run", "-", "a=1", "x=y.npy", "--json", input=source)
    assert (again.stdout, again.stderr) == ('{"results":[1.0],"arrays":{"y":[0.1,-0.2]}}\n', "")
    assert "2.5" in lanewise("compile", "-", "--emit", "ssa", "--specialize", "a=2.5", input=source).stdout


def test_a_column_may_have_gaps(lanewise):
    Path("t.csv").write_text("id;x\n1;0,1\n2;NA\n")
    assert lanewise.read("x:f16=t.csv:x", "--missing", "nan") == [0.1, "nan"]


def test_float16_follows_numpy_in_a_formula(lanewise):
    x = np.float16([0.1, 1000.5, 3])
    np.savez("x.npz", x=x)
    lanewise("eval", "x * 0.3 + x", "x=x.npz", "-o", "y.npy")
    assert np.load("y.npy").dtype == np.float16
    assert np.array_equal(np.load("y.npy"), x * np.float16(0.3) + x)


def test_float16_still_fits_wider_parameters(lanewise):
    np.save("x.npy", np.float16([0.1, 2]))
    assert lanewise("run", "saxpy.lw", "a=1", "x=x.npy", "y=[0,0]", "-o", "y=y.npy").stderr == ""
    assert np.load("y.npy").tolist() == np.load("x.npy").tolist()
    assert lanewise.json("run", "drawdown.lw", "price=x.npy")["results"] == [0]


def test_floats_round_with_a_note_and_integers_never(lanewise):
    np.save("x.npy", [1 + 2**-11 + 2**-40])
    done = lanewise("eval", "x", "x:f16=x.npy")
    assert done.stdout == "[1.001]\n"
    assert "rounded from f64 to f16" in done.stderr
    np.save("x.npy", np.float32([1, 1e5]))
    assert "element [1] is 1e+05, which f16 cannot hold" in lanewise.error("eval", "x", "x:f16=x.npy")
    np.save("x.npy", [2048, 2049])
    assert "element [1] is 2049, which f16 cannot hold" in lanewise.error("eval", "x", "x:f16=x.npy")


def test_bfloat16_is_read_as_ml_dtypes_saves_it(lanewise):
    bits = np.uint16([0x3F80, 0xC020])
    np.save("x.npy", bits.view("V2"))
    Path("ml.npy").write_bytes(Path("x.npy").read_bytes().replace(b"|V2", b"<V2"))
    assert lanewise.read("x=x.npy") == lanewise.read("x=ml.npy") == lanewise.read("x:f32=ml.npy") == [1, -2.5]
    np.save("x.npy", bits)
    assert "values or the bits of bf16" in lanewise.error("eval", "x", "x:bf16=x.npy")
