"""The command as a process: usage, terminals, signals, pipes and the files that it replaces."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "a command is needed"),
        (["walk"], "'walk' is no command"),
        (["run"], "file is required"),
        (["run", "saxpy.lw", "--fast"], "--fast"),
        (["run", "saxpy.lw", "2"], "expected name=VALUE"),
        (["run", "saxpy.lw", "a=1", "a=2"], "'a' is given twice"),
        (["run", "saxpy.lw", "--target", "sse"], "avx2"),
        (["compile", "saxpy.lw", "--emit", "c"], "ssa"),
        (["eval", "1", "-o", "one.txt"], ".npy"),
    ],
)
def test_wrong_usage(lanewise, words, cause):
    assert cause in lanewise.error(*words, status=2)


@pytest.mark.parametrize("command", ["run", "eval", "bench", "check", "explain", "compile"])
def test_help_has_an_example(lanewise, command):
    assert command in lanewise("--help").stdout
    assert f"  lanewise {command} " in lanewise(command, "--help").stdout


def test_the_version_names_the_target(lanewise):
    assert lanewise("--version").stdout.split()[-1] in ("avx512)", "avx2)", "interp)")


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(lanewise, no_color, is_coloured):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([lanewise.path, "check", "absent.lw"], stderr=terminal, env=environment)
    assert (b"\x1b[" in os.read(screen, 1000)) == is_coloured
    assert "\x1b" not in lanewise.error("check", "absent.lw", env=environment)


def test_a_closed_pipe_is_a_quiet_end(lanewise):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([lanewise.path, "eval", "1"], stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_a_full_disk_is_an_error(lanewise):
    with open("/dev/full", "w") as full:
        done = subprocess.run([lanewise.path, "eval", "1"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_ctrl_c_ends_an_endless_kernel_and_leaves_no_file(lanewise):
    Path("endless.lw").write_text("kernel k(y: out f32[1]) { while true {} }")
    before = set(os.listdir())
    with subprocess.Popen(
        [lanewise.path, "run", "endless.lw", "-o", "y=y.npy"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while set(os.listdir()) == before and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert set(os.listdir()) == before


def test_inputs_never_change_unless_an_output_names_them(lanewise):
    np.save("y.npy", np.float32([1, 2]))
    words = ("run", "saxpy.lw", "a=2", "x=y.npy", "y=y.npy")
    lanewise(*words)
    assert np.load("y.npy").tolist() == [1, 2]
    os.chmod("y.npy", 0o640)
    os.symlink("y.npy", "link.npy")
    lanewise(*words, "-o", "y=link.npy")
    assert np.load("y.npy").tolist() == [3, 6]
    assert os.stat("y.npy").st_mode & 0o777 == 0o640


def test_a_failure_keeps_the_old_output(lanewise):
    Path("y.csv").write_text("old")
    before = set(os.listdir())
    assert "zero" in lanewise.error("eval", "1 // x", "x=[1,0]", "-o", "y.csv")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    assert "too large" in lanewise.error("eval", "x", f"x={[1] * 50}", "-o", "y.csv", preexec_fn=limit_file_size)
    assert Path("y.csv").read_text() == "old"
    assert set(os.listdir()) == before
