import multiprocessing
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import lanewise

ENDLESS = "kernel spin() { while true {} }"


def test_a_timeout():
    with pytest.raises(lanewise.Error, match="10 ms") as failure:
        lanewise.compile(ENDLESS, timeout_ms=10).spin()
    assert failure.value.kind == "timeout"


def test_another_thread_runs_during_a_call_and_cancels_it():
    cancel = lanewise.Cancel()
    spin = lanewise.compile(ENDLESS, timeout_ms=60_000).spin.cancellable(cancel)
    threading.Timer(0.05, cancel.request).start()
    with pytest.raises(lanewise.Error) as failure:
        spin()
    assert failure.value.kind == "cancelled"


def test_ctrl_c_raises_and_leaves_kernels_usable():
    script = f"""
import signal, lanewise
signal.signal(signal.SIGINT, signal.default_int_handler)
spin = lanewise.compile({ENDLESS!r}).spin
try:
    print(flush=True)
    spin()
except KeyboardInterrupt:
    print(lanewise.evaluate("sum(x)", x=[1, 2]))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "3\n"
        finally:
            process.kill()


def total(size):
    return lanewise.evaluate("sum(sqrt(x))", {"threads": 2}, x=np.full(size, 4.0))


def test_a_forked_child_still_runs():
    assert total(1_000_000) == 2_000_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(total, [1_000_000]).get(timeout=60) == 2_000_000
