"""Traps are refused, what is accepted is exact, and stored programs keep their results."""

import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import lanewise

# What the release that wrote stored/version1_traps.pickle gave for these bytes.
BYTES = np.array([0, 100, 200], "u1")
STORED_RESULTS = {"constant": 3, "huge": np.inf, "wraps": 80, "quotient": 66, "distance": 156}

FORMS = [
    *(f"({{}} {op} {{}})" for op in "+-*&|^"),
    *("({} >> 2)", "({} << 1)", "({} // 3)", "({} & 7)", "({} ** 2)", "(-{})", "min({}, {})", "max({}, {})"),
    *("where(a > b, {}, {})", "where(b < 9, {}, {})", "clamp({}, 1, 11)", "mod_floor({}, 8)", "abs({})"),
]
NUMPY = {"min": np.minimum, "max": np.maximum, "where": np.where, "clamp": np.clip, "mod_floor": np.mod}


def random_expression(generator, depth):
    if depth == 0:
        return generator.choice(["a", "b", "a", "b", "1", "5", "100"])
    parts = [random_expression(generator, generator.randrange(depth)) for _ in range(2)]
    return generator.choice(FORMS).format(*parts)


@pytest.mark.parametrize(("name", "dtype"), [("u8", "u1"), ("i8", "i1")])
def test_what_widens_by_itself_has_not_wrapped(name, dtype):
    a, b = np.indices((256, 256)).reshape(2, -1).astype(dtype)
    generator = random.Random(0)
    accepted = 0
    for _ in range(600):
        value = f"max({random_expression(generator, 3)}, min(a, 0))"  # The second operand gives it its type.
        try:
            kernel = lanewise.compile(f"kernel k(a: {name}[n], b: {name}[n], y: out i64[n]) {{ y = {value} }}").k
        except lanewise.Error:
            continue
        accepted += 1
        expected = eval(value, {**NUMPY, "a": a.astype("i8"), "b": b.astype("i8")})
        assert np.array_equal(kernel(a, b), expected), value
    assert 200 < accepted < 500


def test_a_version_1_pickle_gives_the_results_that_it_gave():
    data = (Path(__file__).parent / "stored/version1_traps.pickle").read_bytes()
    for _ in range(2):  # Also once it has been stored again.
        with pytest.warns(lanewise.CompileWarning) as caught:
            stored = pickle.loads(data)
        assert any("may wrap" in str(warning.message) for warning in caught)
        module = stored["module"]
        assert {name: module[name](BYTES) for name in module} == STORED_RESULTS
        assert stored["kernel"](BYTES) == STORED_RESULTS["wraps"]
        assert stored["specialised"](BYTES) == STORED_RESULTS["quotient"]
        data = pickle.dumps(stored)
    for line in module.source.splitlines():
        with pytest.raises(lanewise.Error):
            lanewise.compile(line)


def test_a_pickle_of_a_later_version_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("lanewise._kernel._PICKLE_VERSION", 1000)
        data = pickle.dumps(lanewise.compile("kernel k() {}"))
    with pytest.raises(lanewise.Error, match="later release"):
        pickle.loads(data)


def test_whoever_loads_a_pickle_sees_its_warnings():
    with pytest.warns(lanewise.CompileWarning):
        module = lanewise.compile("kernel k(x: f32[n]) -> f32 { return x[i64(-1)] }")
    for stored in (module, module.k, module.k.specialize(n=2)):
        with pytest.warns(lanewise.CompileWarning, match="negative") as caught:
            pickle.loads(pickle.dumps(stored))
        assert [warning.filename for warning in caught] == [__file__]
