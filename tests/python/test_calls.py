import ctypes
import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

import lanewise

SOURCE = """
kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) { y += a * x }
kernel negate(m: i64[h, w], result: out i64[h, w]) { result = -m }
kernel split(x: i64[n], low: out i64[n / 2]) -> (i64, bool) { low = x[:n / 2]; return sum(x), n % 2 == 0 }
kernel pick(x: i64[n], k: u8) -> i64 { return x[k] }
kernel first(y: out i64[3]) { y[0] = 1 }
"""


@pytest.fixture(params=["interp", "scalar", "avx2", "avx512"])
def module(request):
    if not lanewise.host_supports(request.param):
        pytest.skip(f"this CPU lacks {request.param}")
    return lanewise.compile(SOURCE, target=request.param, verify=True)


def test_arrays_are_written_in_place(module):
    y = np.ones(50, "f4")
    assert module.saxpy(2, y=y, x=np.arange(50, dtype="f4")) is None
    assert y.tolist() == list(range(1, 100, 2))


def test_results_come_before_out_arrays(module):
    total, is_even, low = module.split([1, 2, 3, 4, 5])
    assert (total, is_even, low.tolist()) == (15, False, [1, 2])


def test_only_new_out_arrays_are_cleared(module):
    given = np.array([7, 7, 7])
    assert module.first(given) is given
    assert given.tolist() == [1, 7, 7]
    del given
    assert module.first().tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "view",
    [
        np.asfortranarray,
        lambda m: m[::-1, ::3],
        lambda m: m[:0],
        lambda m: np.broadcast_to(m[0], (4, 40)),
        np.transpose,
    ],
)
def test_views(module, view):
    m = view(np.arange(200).reshape(5, 40))
    assert np.array_equal(module.negate(m), -m)


def test_the_gaps_of_a_view_are_left_alone(module):
    whole = np.zeros((3, 80), "i8")
    module.negate(np.ones((3, 40), "i8"), whole[:, ::2])
    assert whole.tolist() == [[-1, 0] * 40] * 3


def test_a_misaligned_array_may_be_read_but_not_written(module):
    odd = np.frombuffer(bytearray(9), "f4", offset=1)
    odd[:] = [1, 2]
    y = np.zeros(2, "f4")
    module.saxpy(2, odd, y)
    assert y.tolist() == [2, 4]
    with pytest.raises(lanewise.ArgumentError, match="aligned"):
        module.saxpy(2, y, odd)


class Tensor:
    """Offers nothing but DLPack, as another library's array would."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_dlpack_needs_no_copy(module):
    x, y = np.float32([1, 2, 3, 4]), np.zeros(4, "f4")
    module.saxpy(3, Tensor(x[:2]), Tensor(y[::2]))
    assert y.tolist() == [3, 0, 6, 0]
    y.flags.writeable = False
    with pytest.raises(lanewise.ArgumentError, match="'y'"):
        module.saxpy(3, x, Tensor(y))


X = np.zeros(3, "f4")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((1, np.zeros(3), X), "'x' needs dtype float32"),
        ((1, X.astype(">f8"), X), "'x' needs dtype float32"),
        ((1, X[None], X), "'x' needs rank 1"),
        ((1, X[:2], X), "`y`"),
        ((1, X, np.broadcast_to(X, 3)), "read-only"),
        ((1, X, [0, 0, 0]), "must be an array"),
        ((1, np.ma.array(X), X), "masked"),
        ((1, None, X), "NoneType"),
        (("1", X, X), "'a' is a scalar"),
        ((1, X), "missing argument 'y'"),
        ((1, X, X, X), "too many"),
    ],
)
def test_wrong_arguments_are_named(args, cause):
    with pytest.raises(lanewise.ArgumentError, match=cause):
        lanewise.compile(SOURCE).saxpy(*args)


@pytest.mark.parametrize("k", [256, -1, 1.0])
def test_integers_must_fit(k):
    with pytest.raises(lanewise.ArgumentError, match="u8"):
        lanewise.compile(SOURCE).pick([1], k)


def test_errors_have_a_kind_and_a_place(module):
    with pytest.raises(lanewise.Error, match="9") as failure:
        module.pick([1, 2], 9)
    assert (failure.value.kind, failure.value.line) == ("run", 5)
    assert pickle.loads(pickle.dumps(failure.value)).report == failure.value.report
    with pytest.raises(lanewise.Error, match="1:22") as refusal:
        lanewise.compile("kernel k() { let a = b }")
    assert refusal.value.kind == "program"
    with pytest.raises(lanewise.Error, match="no option"):
        lanewise.compile(SOURCE, speed=11)


def test_warnings_are_python_warnings():
    with pytest.warns(lanewise.CompileWarning):
        lanewise.compile("kernel k(x: f32[n]) -> f32 { return x[i64(-1)] }")


def test_a_module_describes_itself():
    module = lanewise.compile(SOURCE)
    assert list(module) == ["saxpy", "negate", "split", "pick", "first"]
    assert module["split"].parameters[1] == lanewise.Parameter("low", np.dtype("i8"), ("n / 2",), "out")
    with pytest.raises(AttributeError, match="saxpy"):
        _ = module.absent


@pytest.mark.skipif(not lanewise.host_supports("avx2"), reason="this CPU lacks avx2")
def test_explain_and_asm():
    saxpy = lanewise.compile(SOURCE, target="avx2").saxpy
    assert [(loop.line, loop.vectorized, loop.lanes) for loop in saxpy.explain()] == [(2, True, 8)]
    assert "vmulps ymm" in saxpy.asm()


def test_specialised_kernels_survive_pickling(module):
    second = pickle.loads(pickle.dumps(module.pick.specialize(k=1, n=3)))
    assert second([5, 6, 7], 1) == 6
    with pytest.raises(lanewise.ArgumentError, match="specialised"):
        second([5, 6, 7], 2)


def test_extern_functions():
    twice = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(lambda value: 2 * value)
    source = "extern fn twice(x: f64) -> f64\nkernel k(x: f64[n], y: out f64[n]) { y = twice(x) }"
    assert lanewise.compile(source, functions={"twice": twice}).k([1, 2]).tolist() == [2, 4]


def test_the_package_is_typed():
    folder = Path(inspect.getfile(lanewise)).parent
    assert {"py.typed", "_core.pyi"} <= {path.name for path in folder.iterdir()}
