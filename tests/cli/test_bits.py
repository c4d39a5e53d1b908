"""Arrays of `bit`."""

from pathlib import Path

import numpy as np
import pytest

MASK = [True, False, False, True, True, False, False, False, False, True, True]
NUMBERS = f"x={list(range(11))}"
SOURCE = """
kernel total(m: bit[n], x: i64[n]) -> i64 { return sum(where(m, x, 0)) }
kernel count(m: bit[n]) -> (i64, i64) { return sum(m), n }
kernel large(x: i64[n], m: out bit[n]) { m = x > 8 }
kernel flip(x: i64[n], m: mut bit[n]) { for i in 0..n { m[i] = !m[i] } }
"""


@pytest.fixture(autouse=True)
def files(lanewise):
    Path("bits.lw").write_text(SOURCE)
    Path("t.csv").write_text("id,m\n" + "".join(f"{row},{truth}\n" for row, truth in enumerate(MASK)))
    np.save("bools.npy", MASK)
    np.save("packed.npy", np.packbits(MASK, bitorder="little"))
    np.savez("both.npz", bools=MASK, packed=np.load("packed.npy"))


def run(kernel):
    return "run", "bits.lw", "--kernel", kernel


@pytest.mark.parametrize(
    "value", [str(MASK), "[1,0,0,1,1,0,0,0,0,1,1]", "t.csv:m", "bools.npy", "packed.npy", "both.npz:packed"]
)
def test_every_form_gives_the_same_bits(lanewise, value):
    assert lanewise.json(*run("total"), f"m={value}", NUMBERS)["results"] == [3 + 4 + 9 + 10]


def test_bytes_alone_give_all_their_bits(lanewise):
    assert lanewise.json(*run("count"), "m=packed.npy")["results"] == [5, 16]
    assert lanewise.json(*run("count"), "m=bools.npy")["results"] == [5, 11]
    assert lanewise.json(*run("count"), "m=[]")["results"] == [0, 0]
    assert lanewise.read("x:bit=packed.npy") == MASK + [False] * 5


def test_bits_print_as_bools(lanewise):
    assert lanewise(*run("large"), "x=[9,1,10]").stdout == "m: bit[3] = [true, false, true]\n"
    assert lanewise.json(*run("large"), NUMBERS)["arrays"] == {"m": [False] * 9 + [True] * 2}


@pytest.mark.parametrize("path", ["m.npy", "m.csv"])
def test_saved_bits_read_back_with_their_length(lanewise, path):
    lanewise(*run("flip"), NUMBERS, "m=packed.npy", "-o", f"m={path}")
    assert lanewise.read(f"x:bit={path}") == [not truth for truth in MASK]
    assert path != "m.npy" or np.load(path).dtype == bool


def test_a_packed_file_that_is_updated_keeps_its_form_and_its_other_bits(lanewise):
    np.save("m.npy", np.uint8([0b10100101, 77]))
    lanewise(*run("flip"), "x=[0,0,0]", "m=m.npy", "-o", "m=m.npy")
    assert np.load("m.npy").dtype == np.uint8
    assert np.load("m.npy").tolist() == [0b10100010, 77]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.uint8([255]), "1 byte, too few for 11 bits"),
        (np.uint8(MASK), "save it as bool, or pack it"),
        (np.uint8([[1, 2]]), "a bit array has rank 1, not 2"),
        (np.array([MASK]), "a bit array has rank 1, not 2"),
        (np.arange(11), "element [2] is 2"),
        (np.array(MASK[:10]), "10"),
    ],
)
def test_wrong_bits_are_refused(lanewise, array, cause):
    np.save("m.npy", array)
    assert cause in lanewise.error(*run("total"), "m=m.npy", NUMBERS)


def test_a_list_holds_truth_values_not_bytes(lanewise):
    assert "'25' is not a value of type bit" in lanewise.error(*run("count"), "m=[25,6]")
