"""`f16`, `bf16` and `bit`, against NumPy, ml_dtypes and Arrow."""

import ctypes
from fractions import Fraction

import ml_dtypes
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_array_equal

import lanewise

pytestmark = pytest.mark.usefixtures("each_fusion")

TARGETS = [
    pytest.param(name, marks=pytest.mark.skipif(not lanewise.host_supports(name), reason="the CPU lacks it"))
    for name in ("interp", "scalar", "avx2", "avx512")
]
DTYPES = {"f16": np.dtype("f2"), "bf16": np.dtype(ml_dtypes.bfloat16)}
RNG = np.random.default_rng(0)


def all_values(half):
    return np.arange(2**16, dtype="u2").view(DTYPES[half])


def converter(source, result, target):
    return lanewise.compile(f"kernel k(x: {source}[n], y: out {result}[n]) {{ y = {result}(x) }}", target=target).k


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("half", DTYPES)
def test_every_value_widens_exactly(half, target):
    wide = converter(half, "f32", target)(all_values(half))
    assert_array_equal(wide, all_values(half).astype("f4"))
    assert np.signbit(wide[2**15])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("source", ["f32", "f64"])
@pytest.mark.parametrize("half", DTYPES)
def test_rounding_on_and_beside_every_tie(half, source, target):
    dtype = np.dtype(source.replace("32", "4").replace("64", "8"))
    infinity = int(np.array(np.inf, DTYPES[half]).view("u2"))
    below = np.arange(infinity)
    sizes = all_values(half)[:infinity].astype("f8")
    ties = (sizes + np.diff(sizes, append=2 * sizes[-1] - sizes[-2]) / 2).astype(dtype)
    given = np.concatenate([np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf), [np.inf]]).astype(dtype)
    expected = np.concatenate([below, below + below % 2, below + 1, [infinity]])
    convert = converter(source, half, target)
    assert_array_equal(convert(given).view("u2"), expected)
    assert_array_equal(convert(-given).view("u2"), expected + 2**15)
    nans = np.array([0x7F800001, 0xFFFFFFFF, 0x7FFF8000], "u4").view("f4")
    with np.errstate(invalid="ignore"):
        assert np.isnan(convert(nans.astype(dtype)).astype("f4")).all()


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("source", "dtype", "top"), [("i32", "i4", 30), ("i64", "i8", 62), ("u64", "u8", 63)])
def test_an_integer_rounds_only_once(source, dtype, top, target):
    unit = 2 ** (top - 7)
    given = [2**top + unit // 2 + 1, 2**top + unit // 2, 2**top + unit + unit // 2 - 1] * 11
    expected = [2**top + unit, 2**top, 2**top + unit] * 11
    signs = [1] if source == "u64" else [1, -1]
    for sign in signs:
        result = converter(source, "bf16", target)(np.array([sign * each for each in given], dtype))
        assert [Fraction(float(each)) for each in result] == [sign * each for each in expected]


@pytest.mark.parametrize("half", DTYPES)
def test_they_compute_as_f32_and_round_when_stored(half):
    source = "kernel k(a: H, x: H[n], y: out H[n]) -> (H, f32) { y = a * x + 0.1; return sum(x), sum(x) }"
    x = RNG.random(100).astype(DTYPES[half])
    rounded, total, y = lanewise.compile(source.replace("H", half)).k(0.3, x)
    a = np.float32(DTYPES[half].type(0.3))
    assert_array_equal(y, (a * x.astype("f4") + np.float32(0.1)).astype(DTYPES[half]), strict=True)
    assert total == pytest.approx(x.astype("f8").sum(), rel=1e-6)
    assert rounded == float(DTYPES[half].type(total)) != total


@pytest.mark.parametrize("half", DTYPES)
def test_lists_round_and_must_fit(half):
    widen = converter(half, "f32", "auto")
    assert_array_equal(widen([0.1, 3]), np.array([0.1, 3]).astype(DTYPES[half]).astype("f4"))
    with pytest.raises(lanewise.ArgumentError, match="cannot"):
        widen([1e39])
    with pytest.raises(lanewise.ArgumentError, match="needs dtype"):
        widen(np.float32([1]))


def test_bf16_in_the_other_byte_order():
    swapped = np.array([1, 2, 3], DTYPES["bf16"]).byteswap().view(DTYPES["bf16"].newbyteorder())
    assert converter("bf16", "f32", "auto")(swapped).tolist() == [1, 2, 3]
    assert lanewise.evaluate("f32(x * k)", x=swapped, k=swapped[1:2].reshape(())).tolist() == [2, 4, 6]


def test_bf16_may_be_passed_as_its_bits():
    double = lanewise.compile("kernel k(x: bf16[n], y: out bf16[n]) { y = 2 * x }").k
    assert_array_equal(double(np.uint16([0x3F80, 0xC000])), np.uint16([0x4000, 0xC080]), strict=True)


class Bfloat16Tensor:
    """Offers uint16 memory by DLPack, marked as bfloat16."""

    def __init__(self, bits):
        self.bits = bits

    def __dlpack__(self, **_):
        capsule = self.bits.__dlpack__()
        get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        offset_of_code, bfloat = 20, 4
        ctypes.c_uint8.from_address(tensor + offset_of_code).value = bfloat
        return capsule


def test_bf16_by_dlpack():
    tensor = Bfloat16Tensor(np.uint16([0x3F80, 0xC000]))
    assert converter("bf16", "f32", "auto")(tensor).tolist() == [1, -2]
    assert lanewise.compile("kernel k<T>(x: T[n]) -> f32 { return f32(sum(x)) }").k(tensor) == -1
    assert lanewise.evaluate("f32(x)", x=tensor).tolist() == [1, -2]
    with pytest.raises(lanewise.ArgumentError):
        converter("u16", "f32", "auto")(tensor)


@pytest.mark.parametrize(
    "text",
    [
        "h * 1.1 + g", "h / g - 3", "h + tiny", "h + short", "h * single", "h > 0.1", "where(h > g, h, 0.3)",
        "sqrt(abs(h))", "-h % g", "maximum(h, g)", "h[::-1] * h[0]", "max(h)", "argmin(h)", "h * scalar", "h ** 2",
    ],
)  # fmt: skip
def test_formulas_round_each_step_as_numpy_does(text):
    h, g = RNG.uniform(-9, 9, (2, 70)).astype("f2")
    h[3] = 0.1
    tiny = RNG.integers(-100, 100, 70, "i1")
    operands = {"h": h, "g": g, "tiny": tiny, "short": tiny.astype("i2"), "single": g.astype("f4"), "scalar": g[0]}
    assert_array_equal(lanewise.evaluate(text, **operands), eval(text, dict(vars(np)), operands), strict=True)


@pytest.mark.parametrize("text", ["m @ m", "matmul(m, m[0])"])
@pytest.mark.parametrize("name", DTYPES)
def test_a_matrix_product_has_numpys_type(name, text):
    operands = {"m": np.array([[1, 17], [19, 23]]).astype(DTYPES[name])}
    assert_array_equal(lanewise.evaluate(text, **operands), eval(text, dict(vars(np)), operands), strict=True)


def packed(flags):
    return np.packbits(flags, bitorder="little")


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("start", "stop"), [(0, 300), (3, 290), (64, 65), (13, 13), (7, 137)])
def test_bits_are_written_at_any_offset_and_nowhere_else(start, stop, target):
    source = "kernel k(to: mut bit[m], from: bit[k], a: i64, b: i64) { to[a:b] ^= from[1:b - a + 1] }"
    old, flags = RNG.random((2, 304)) < 0.5
    bits = packed(old)
    lanewise.compile(source, target=target).k(bits, packed(flags), start, stop)
    old[start:stop] ^= flags[1 : stop - start + 1]
    assert_array_equal(bits, packed(old))


@pytest.mark.parametrize("count", [0, 1, 8, 77])
def test_the_other_arguments_give_the_length_of_bits(count):
    module = lanewise.compile("""
        kernel positive(x: f64[n], is_positive: out bit[n]) { is_positive = x > 0 }
        kernel total(valid: bit[n], x: f64[n]) -> f64 { return sum(where(valid, x, 0)) }
        kernel length(valid: bit[n]) -> i64 { return n }""")
    x = RNG.integers(-9, 9, count).astype(float)
    bits = module.positive(x)
    assert_array_equal(bits, packed(x > 0), strict=True)
    assert module.total(bits, x) == module.total(bits.tobytes() + b"\xff", x) == x[x > 0].sum()
    assert module.length(bits) == 8 * len(bits)


@pytest.mark.parametrize(
    ("valid", "problem"),
    [
        (np.uint8([1]), "1 byte, too few for 9 bits"),
        (np.ones(9, bool), "packbits"),
        ([1, 0], "packbits"),
        (np.ones(4, "u1")[::2], "side by side"),
    ],
)
def test_what_is_not_enough_bytes_of_bits(valid, problem):
    with pytest.raises(lanewise.ArgumentError, match=problem):
        lanewise.compile("kernel k(x: f64[n], valid: bit[n]) {}").k(np.ones(9), valid)


def test_a_sliced_arrow_array():
    kernel = lanewise.compile("""kernel k(x: i64[m], valid: bit[v], at: i64, n: i64) -> i64 {
        return sum(where(valid[at:at + n], x[at:at + n], 0)) }""").k
    column = pa.array(RNG.integers(0, 99, 1000), mask=RNG.random(1000) < 0.3)[13:900]
    valid, values = column.buffers()
    assert kernel(np.frombuffer(values, "i8"), valid, column.offset, len(column)) == pc.sum(column).as_py()
