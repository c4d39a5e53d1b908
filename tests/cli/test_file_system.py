"""Files as the system has them: shared streams, links, owners, and changes during a run."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

TABLE = "day,close\n1,100\n2,104\n"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs to change a file's owner")


@pytest.mark.parametrize("second", ["-", "/dev/stdin"])
def test_arguments_share_standard_input(lanewise, second):
    assert lanewise.json("eval", "x + y", "x=-:day", f"y={second}:close", input=TABLE)["result"] == [101, 106]


def test_arguments_from_one_stream_do_not_share_their_elements(lanewise):
    np.save("x.npy", [1, 2])
    Path("k.lw").write_text("kernel k(x: i64[n], y: mut i64[n]) -> i64 { y += 10; return sum(x) }")
    with open("x.npy") as file:
        assert lanewise.json("run", "k.lw", "x=-", "y=-", stdin=file) == {"results": [3], "arrays": {"y": [11, 12]}}


def test_standard_input_is_not_both_program_and_argument(lanewise):
    source = "kernel k(x: f64[n]) -> f64 { return sum(x) }"
    assert "both the program and an argument" in lanewise.error("run", "-", "x=-", input=source, status=2)


@pytest.mark.parametrize("output", ["p.csv", "./sub/../p.csv", "soft.npy", "hard.csv"])
@pytest.mark.parametrize("source", ["p.csv", "soft.npy.txt", "-"])
def test_an_output_never_destroys_other_columns(lanewise, source, output):
    Path("p.csv").write_text(TABLE)
    os.mkdir("sub")
    os.symlink("p.csv", "soft.npy")
    os.symlink("soft.npy", "soft.npy.txt")
    os.link("p.csv", "hard.csv")
    for words in (["eval", "y", "-o", output], ["run", "saxpy.lw", "a=1", "x=[1,2]", "-o", f"y={output}"]):
        with open("p.csv") as file:
            assert "would destroy the rest" in lanewise.error(*words, f"y={source}:close", stdin=file)
    assert Path("p.csv").read_text() == TABLE


def test_an_output_never_destroys_the_table_of_an_unused_operand(lanewise):
    Path("p.csv").write_text(TABLE)
    assert "would destroy the rest" in lanewise.error("eval", "y", "x=p.csv:close", "y=[1]", "-o", "p.csv")


def test_an_output_never_destroys_row_labels_or_other_members(lanewise):
    Path("p.csv").write_text(",a,b\ntea,1,2\n")
    assert "would destroy the rest" in lanewise.error("eval", "x", "x=p.csv", "-o", "p.csv")
    np.savez("a.npz", x=[1], y=[2])
    os.symlink("a.npz", "link.npy")
    assert "would destroy the rest" in lanewise.error("eval", "x", "x=a.npz:x", "-o", "link.npy")
    assert np.load("a.npz")["y"] == 2


@pytest.mark.parametrize(
    ("head", "before", "after"),
    [
        ("", "1\n2\n", "2\n3\n"),
        ("close\n", "1\n2\n", "2\n3\n"),
        ('\ufeffPrices\r\n\r\n"a\nb";c\r\n', "1,5;2,5\r\n", "2,5;3,5\r\n"),
        ('# a 5" disk\n# x y\n', "1 2\n3 4\n", "2 3\n4 5\n"),
    ],
)
def test_an_output_keeps_the_head_of_a_table_that_was_read_whole(lanewise, head, before, after):
    Path("p.csv").write_bytes((head + before).encode())
    lanewise("eval", "x + 1", "x=p.csv", "-o", "p.csv")
    assert Path("p.csv").read_bytes() == (head + after).encode()


def test_a_kernel_keeps_the_header_of_a_table_that_it_updates(lanewise):
    Path("p.csv").write_text("close\n1\n2\n")
    lanewise("run", "saxpy.lw", "a=1", "x=[1,2]", "y=p.csv:close", "-o", "y=p.csv")
    assert Path("p.csv").read_text() == "close\n2.0\n4.0\n"


@pytest.mark.parametrize(
    ("text", "formula", "output"),
    [("a,b\n1,2\n", "sum(x)", "p.csv"), ("a\n1\n# checked\n2\n", "x", "p.csv"), ("a\n1\n", "x", "link.npy")],
)
def test_an_output_never_destroys_text_that_it_cannot_keep(lanewise, text, formula, output):
    Path("p.csv").write_text(text)
    os.symlink("p.csv", "link.npy")
    assert "would destroy" in lanewise.error("eval", formula, "x=p.csv", "-o", output)
    assert Path("p.csv").read_text() == text


def test_an_output_follows_links_to_a_new_file(lanewise):
    os.mkdir("sub")
    os.symlink("sub/link.csv", "link.csv")
    os.symlink("target.csv", "sub/link.csv")
    lanewise("eval", "x", "x=[2]", "-o", "link.csv")
    assert Path("sub/target.csv").read_text() == "2\n"
    assert os.path.islink("link.csv")
    os.symlink("loop.csv", "loop.csv")
    assert "symbolic links" in lanewise.error("eval", "x", "x=[2]", "-o", "loop.csv")


def test_an_output_keeps_its_other_names(lanewise):
    np.save("x.npy", np.arange(5000))
    os.link("x.npy", "other.npy")
    before = set(os.listdir())
    assert lanewise.json("eval", "x[1:3]", "x=x.npy", "-o", "x.npy")["result"] == [1, 2]
    assert lanewise.read("x=other.npy") == [1, 2]
    assert set(os.listdir()) == before
    source = "kernel k(a: out i64[1], b: out i64[1]) {}"
    assert "same file" in lanewise.error("run", "-", "-o", "a=x.npy", "-o", "b=other.npy", input=source, status=2)


@needs_root
def test_an_output_keeps_its_owner(lanewise):
    (path := Path("o.csv")).write_text("1\n")
    os.chown(path, 1234, 4321)
    lanewise("eval", "x", "x=[2]", "-o", "o.csv")
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == ("2\n", 1234, 4321)


@pytest.mark.parametrize("new_contents", [None, np.ones(1 << 16)], ids=["truncated", "rewritten"])
@pytest.mark.parametrize("threads", ["1", "2"])
def test_an_input_that_changes_during_a_run_is_an_error(lanewise, new_contents, threads):
    """The command has mapped x by the time that it opens the pipe for y, where it waits."""
    np.save("x.npy", np.zeros(1 << 16))
    os.utime("x.npy", (0, 0))
    os.mkfifo("y.csv")
    before = set(os.listdir())
    words = ["eval", "x + sum(y)", "x=x.npy", "y:f64=y.csv", "-o", "z.npy", "--threads", threads]
    with subprocess.Popen(
        [lanewise.path, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        with open("y.csv", "w") as pipe:
            if new_contents is None:
                os.truncate("x.npy", 0)
            else:
                np.save("x.npy", new_contents)
            pipe.write("1\n")
        output, error = process.communicate()
    assert (process.returncode, output) == (1, "")
    assert "x.npy was truncated or changed" in error
    assert set(os.listdir()) == before


def test_results_outlive_the_file_that_they_started_from(lanewise):
    np.save("y.npy", np.ones(1 << 18, "f4"))
    words = ["run", "saxpy.lw", "a=2", "x=y.npy", "y=y.npy", "--json"]
    with subprocess.Popen([lanewise.path, *words], stdout=subprocess.PIPE) as process:
        output = process.stdout.read(1)
        os.truncate("y.npy", 0)
        output += process.stdout.read()
    assert process.returncode == 0
    assert output.count(b"3.0") == 1 << 18
