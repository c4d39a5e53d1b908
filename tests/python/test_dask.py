import os
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from distributed import Client

import lanewise

HEAT = (Path(__file__).parents[2] / "examples/heat.lw").read_text()
PLATE = np.random.default_rng(1).random((60, 90), np.float32)


@pytest.fixture(scope="module")
def client():
    with Client(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        assert os.getpid() not in client.run(os.getpid).values()
        yield client


def test_map_blocks(client):
    root = lanewise.compile("kernel root(x: f32[h, w], y: out f32[h, w]) { y = sqrt(x) }").root
    assert np.array_equal(da.from_array(PLATE, chunks=25).map_blocks(root, dtype="f4").compute(), np.sqrt(PLATE))


def test_map_overlap(client):
    diffuse = lanewise.compile(HEAT, threads=1).diffuse
    plate = da.from_array(PLATE, chunks=30)
    result = plate.map_overlap(diffuse, depth=1, boundary="none", dtype="f4", rate=0.125).compute()
    expected = PLATE.copy()
    around = PLATE[:-2, 1:-1] + PLATE[2:, 1:-1] + PLATE[1:-1, :-2] + PLATE[1:-1, 2:]
    expected[1:-1, 1:-1] += 0.125 * (around - 4 * PLATE[1:-1, 1:-1])
    assert np.array_equal(result, expected)


def test_a_failure_on_a_worker_reaches_the_caller(client):
    invert = lanewise.compile("kernel invert(a: i64) -> i64 { return 1 / a }").invert
    with pytest.raises(lanewise.Error, match="zero"):
        client.submit(invert, 0).result()


def test_ufuncs(client):
    module = lanewise.compile("""
        kernel square(x: f32) -> f32 { return x * x }
        kernel peak(x: f32[n]) -> f32 { return max(x) }""")
    plate = da.from_array(PLATE, chunks=(25, -1))
    peaks = module.peak.ufunc(module.square.ufunc(plate))
    assert isinstance(peaks, da.Array)
    assert np.array_equal(peaks.compute(), (PLATE * PLATE).max(axis=1))
