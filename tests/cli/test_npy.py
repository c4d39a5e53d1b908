"""Files that NumPy writes, and NumPy's reading of ours."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def sample(dtype, shape):
    random = np.random.default_rng(1)
    if dtype == "?":
        return np.asarray(random.random(shape) < 0.5)
    array = np.frombuffer(random.bytes(int(np.prod(shape)) * int(dtype[1]) + 8), dtype)[: int(np.prod(shape))]
    return np.where(array == array, array, 0).astype(dtype).reshape(shape)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("version", "byte_order", "order", "shape"),
    [
        (1, "<", "C", (37,)),
        (2, ">", "C", (3, 5)),
        (3, "<", "F", (3, 5, 2)),
        (1, ">", "F", (4, 3)),
        (1, "<", "C", ()),
        (1, "<", "C", (0,)),
        (1, "<", "F", (2, 0)),
    ],
)
def test_every_form_reads_like_a_clean_one(lanewise, dtype, version, byte_order, order, shape):
    clean = sample(dtype, shape)
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, clean.astype(byte_order + dtype, order=order), (version, 0))
    lanewise("eval", "x", "x=x.npy", "-o", "y.npy")
    result = np.load("y.npy")
    assert (result.dtype, result.shape) == (clean.dtype, clean.shape)
    assert np.array_equal(result, clean)


@pytest.mark.parametrize("ending", ["npy", "csv"])
def test_a_fortran_array_is_updated_in_its_own_order(lanewise, ending):
    np.save("m.npy", np.asfortranarray([[1, 2, 3], [4, 5, 6]]))
    lanewise("run", "-", "m=m.npy", "-o", f"m=out.{ending}", input="kernel k(m: mut i64[h, w]) { m[0] *= 10 }")
    result = np.load("out.npy") if ending == "npy" else np.loadtxt("out.csv", delimiter=",")
    assert result.tolist() == [[10, 20, 30], [4, 5, 6]]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("ending", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_tables_that_we_write_read_back_exactly(lanewise, dtype, ending, delimiter):
    clean = sample(dtype, (200, 3))
    np.save("x.npy", clean)
    lanewise("eval", "x", "x=x.npy", "-o", f"y.{ending}")
    assert np.array_equal(np.loadtxt(f"y.{ending}", dtype, delimiter=delimiter), clean)
    name = "bool" if dtype == "?" else dtype[0] + str(8 * int(dtype[1]))
    lanewise("eval", "x", f"x:{name}=y.{ending}", "-o", "z.npy")
    assert np.array_equal(np.load("z.npy"), clean)


def test_data_converts_where_no_value_changes(lanewise):
    np.save("x.npy", np.int64([1, -5, 2**31 - 1]))
    assert lanewise.read("x:i32=x.npy") == [1, -5, 2**31 - 1]
    assert "element [1] is -5, which u32 cannot hold" in lanewise.error("eval", "x", "x:u32=x.npy")
    assert "element [2]" in lanewise.error("eval", "x", "x:f32=x.npy")
    np.save("x.npy", np.float16([0.5, -2, 6e-8]))
    assert lanewise.read("x:f64=x.npy") == np.load("x.npy").tolist()
    assert "astype" in lanewise.error("eval", "x", "x:i32=x.npy")


def test_float64_rounds_into_f32_with_a_note(lanewise):
    np.save("x.npy", [0.1])
    assert "note: " in lanewise("eval", "x", "x:f32=x.npy").stderr
    np.save("x.npy", [0.5])
    assert lanewise("eval", "x", "x:f32=x.npy").stderr == ""
    np.save("x.npy", [1e300])
    assert "f32 cannot hold" in lanewise.error("eval", "x", "x:f32=x.npy")


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.array([1j]), "'c16'"), (np.array(["a"]), "'U1'"), (np.array([None]), "'O'"), (np.zeros(1, "i4,f4"), "fields")],
)
def test_other_dtypes_are_refused(lanewise, array, cause):
    np.save("x.npy", array)
    assert cause in lanewise.error("eval", "x", "x=x.npy")


@pytest.mark.parametrize("length", [6, 9, 50, 128, 150])
def test_a_truncated_file_is_refused(lanewise, length):
    np.save("x.npy", np.arange(4))
    Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:length])
    assert "x.npy: the file is truncated" in lanewise.error("eval", "x", "x=x.npy")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("zip64_limit", [zipfile.ZIP64_LIMIT, 10])
def test_members_of_an_archive(lanewise, monkeypatch, save, zip64_limit):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", zip64_limit)  # The lower one gives the format of huge archives.
    arrays = {"mass": sample("i2", (300, 200)).T, "größe": sample("f8", (5,)), "a:b": np.float32(2)}
    save("x.npz", **arrays)
    for name, array in arrays.items():
        lanewise("eval", "x", f"x=x.npz:{name}", "-o", "y.npy")
        assert np.load("y.npy").dtype == array.dtype
        assert np.array_equal(np.load("y.npy"), array)
    assert "FILE:MEMBER, from 'mass', 'größe'" in lanewise.error("eval", "x", "x=x.npz")
    assert "no member 'age'" in lanewise.error("eval", "x", "x=x.npz:age")


def test_a_lone_member_needs_no_name(lanewise):
    np.savez("x.npz", [1, 2])
    assert lanewise.read("x=x.npz") == lanewise.read("x=x.npz:arr_0") == [1, 2]


def test_a_damaged_archive_is_refused(lanewise):
    np.savez("x.npz", x=np.full(100, 7, "u1"))
    whole = Path("x.npz").read_bytes()
    for damaged in (b"", whole[:-30], whole.replace(b"\7\7\7", b"\7\6\7", 1)):
        Path("x.npz").write_bytes(damaged)
        assert "x.npz: the archive is truncated or damaged" in lanewise.error("eval", "x", "x=x.npz:x")
