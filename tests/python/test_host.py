"""The package never takes its process down, and its calls get on with Python's signal handlers."""

import ctypes
import gc
import math
import os
import signal
import subprocess
import sys
import textwrap
import threading

import numpy as np
import pytest

import lanewise

ENDLESS = "kernel spin() { while true {} }"
MAP = "extern fn f(x: f64) -> f64\nkernel k(x: f64[n], y: out f64[n]) { y = f(x) }"
Callback = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)
TARGETS = [target for target in ("interp", "scalar", "avx2", "avx512") if lanewise.host_supports(target)]


def output_of(script):
    """What the script prints, in a process of its own that must end well and silently."""
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@pytest.fixture
def signal_soon():
    """Installs a handler, and sends its signal once a call has had time to start."""
    previous = {}

    def send(number, handler):
        previous.setdefault(number, signal.signal(number, handler))
        threading.Timer(0.05, os.kill, (os.getpid(), number)).start()

    yield send
    for number, handler in previous.items():
        signal.signal(number, handler)


@pytest.mark.parametrize(
    "work",
    [
        "m.bump(x)",
        "m.copy(x)",
        "m.copy([1.0] * 500)",
        "m.through(x[:50])",
        "lanewise.compile(source, functions=functions)",
        "with contextlib.suppress(lanewise.Error): m.copy(x, x[1:])",
    ],
)
def test_exit_while_daemon_threads_work(work):
    script = f"""
        import contextlib, ctypes, threading, time, lanewise, numpy as np
        source = '''extern fn f(x: f64) -> f64
            kernel bump(x: mut f64[n]) {{ x += 1 }}
            kernel copy(x: f64[n], y: out f64[n]) {{ y = x }}
            kernel through(x: f64[n]) -> f64 {{ return sum(f(x)) }}'''
        functions = {{"f": ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(lambda x: x)}}
        m, x = lanewise.compile(source, functions=functions), np.ones(90000)
        def work():
            while True:
                {work}
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        print("done")"""
    assert output_of(script) == "done"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("timeout_ms", [0, 100_000])
def test_any_handler_that_raises_ends_the_call(signal_soon, target, timeout_ms):
    spin = lanewise.compile(ENDLESS, target=target, timeout_ms=timeout_ms).spin
    with pytest.raises(SystemExit, match="7"):
        signal_soon(signal.SIGUSR1, lambda *_: sys.exit(7))
        spin()


@pytest.mark.parametrize("target", TARGETS)
def test_a_handler_that_returns_runs_during_the_call_and_lets_it_finish(signal_soon, target):
    source = "kernel k(x: mut i64[2], k: i64) -> i64 { while x[0] == 0 { x[k] += 1 }; return x[0] }"
    wait = lanewise.compile(source, target=target, timeout_ms=100_000).k
    x = np.zeros(2, "i8")

    def handler(*_):
        x[0] = lanewise.evaluate("sum(y)", y=[20, 22])

    signal_soon(signal.SIGINT, handler)
    assert wait(x, 1) == 42


def test_ctrl_c_leaves_the_users_cancel_alone(signal_soon):
    cancel = lanewise.Cancel()
    module = lanewise.compile(ENDLESS + "\nkernel one() -> i64 { return 1 }")
    with pytest.raises(KeyboardInterrupt):
        signal_soon(signal.SIGINT, signal.default_int_handler)
        module.spin.cancellable(cancel)()
    assert module.one.cancellable(cancel)() == 1
    cancel.request()
    with pytest.raises(lanewise.Error, match="cancelled"):
        module.one.cancellable(cancel)()
    assert module.one() == 1
    cancel.reset()
    assert module.one.cancellable(cancel)() == 1


@pytest.mark.parametrize(
    "importing",
    [
        "from gevent import monkey; monkey.patch_all(); import lanewise",
        "t = threading.Thread(target=__import__, args=['lanewise']); t.start(); t.join(); import lanewise",
    ],
)
def test_ctrl_c_finds_the_main_thread(importing):
    if "gevent" in importing:
        pytest.importorskip("gevent")
    script = f"""
        import signal, threading
        {importing}
        spin = lanewise.compile({ENDLESS!r}).spin
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            spin()
        except KeyboardInterrupt as interrupt:
            print(interrupt.__context__)"""
    assert output_of(script) == "None"


@pytest.mark.parametrize("options", ["threads=1", "threads=1, timeout_ms=100_000", "threads=3, force_split=True"])
@pytest.mark.parametrize("ending", ["return", "sys.exit(7)"])
def test_a_child_that_a_handler_forks_leaves_the_call(options, ending):
    script = f"""
        import os, signal, sys, warnings, lanewise, numpy as np
        warnings.simplefilter("ignore", DeprecationWarning)
        source = "kernel k(y: mut i64[n]) {{ for i in 0..n {{ var t = y[i]; while t != 1 {{ t += 2 }}; y[i] = t }} }}"
        spin = lanewise.compile(source, {options}).k
        def fork(*_):
            if os.fork() == 0:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(30)
                {ending}
            print(os.waitstatus_to_exitcode(os.wait()[1]))
            sys.exit()
        signal.signal(signal.SIGALRM, fork)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            spin(np.zeros(100, "i8"))
        except lanewise.Error as error:
            sys.exit(7 if error.kind == "cancelled" else 1)"""
    assert output_of(script) == "7"


def test_the_float_mode_does_not_reach_the_arguments():
    script = """
        import ctypes, math, lanewise
        k = lanewise.compile("kernel k(a: f32, x: f32[n]) -> (f32, f32) { return a, x[0] }").k
        libm, round_down, invalid_and_overflow = ctypes.CDLL("libm.so.6"), 0x400, 9
        expected, numbers = k(0.1, [0.1]), [0.1, math.nan]
        libm.fesetround(round_down)
        libm.feenableexcept(invalid_and_overflow)
        assert k(0.1, numbers) == k.specialize(a=0.1)(0.1, numbers) == expected
        try:
            k(1e300, [1])
        except lanewise.ArgumentError:
            print("refused")"""
    assert output_of(script) == "refused"


def test_a_callback_may_switch_greenlets():
    pytest.importorskip("gevent")
    script = f"""
        import ctypes, gevent, lanewise
        def invert(x):
            gevent.sleep(0)
            return 1 / x
        functions = {{"f": ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(invert)}}
        k = lanewise.compile({MAP!r}, functions=functions, threads=1).k
        def call(x):
            try:
                return k(x).tolist()
            except ZeroDivisionError:
                return "failed"
        print([each.get() for each in [gevent.spawn(call, x) for x in ([2], [1, 1, 0])]])"""
    assert output_of(script) == "[[0.5], 'failed']"


def test_handlers_may_raise_while_errors_are_made():
    script = """
        import signal, lanewise
        fail = lanewise.compile("kernel k(a: i64) -> i64 { return 1 / a }").k
        class Alarm(Exception): pass
        def ring(*_): raise Alarm
        signal.signal(signal.SIGALRM, ring)
        rings = 0
        while rings < 300:
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0003)
                while True:
                    try: fail(0)
                    except lanewise.Error: pass
            except Alarm:
                rings += 1
        print(rings)"""
    assert output_of(script) == "300"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("force_split", [False, True])
def test_a_callbacks_exception_is_the_calls(target, force_split):
    log = lanewise.compile(MAP, functions={"f": Callback(math.log)}, target=target, force_split=force_split).k
    gc.collect()
    with pytest.raises(ValueError, match=r"domain|positive"):
        log([10, -1, 1, -2, 1, 1, -3])
    assert log([1, math.e]).tolist() == [0, 1]


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("callback", "exception"),
    [
        (Callback(lambda _: None), TypeError),
        (Callback(interrupt), KeyboardInterrupt),
        (ctypes.cast(Callback(lambda x: 1 / x), Callback), ZeroDivisionError),
    ],
)
def test_no_failure_of_a_callback_becomes_a_value(callback, exception):
    with pytest.raises(exception):
        lanewise.compile(MAP, functions={"f": callback}).k([0])


def test_the_scratch_limit_bounds_the_arrays_that_a_call_makes():
    source = "kernel k(n: i64, a: out f64[n], b: out u8[n, n]) { a = 1 }"
    make = lanewise.compile(source, scratch_limit=180).k
    assert make(10)[0].tolist() == [1] * 10
    for n, culprit in [(11, "`b`"), (23, "`a`"), (2**40, "`a`")]:
        with pytest.raises(lanewise.Error, match=f"{culprit}.*180 bytes") as failure:
            make(n)
        assert failure.value.kind == "memory"
    assert make(11, b=np.zeros((11, 11), "u1"))[0].tolist() == [1] * 11
    with pytest.raises(lanewise.Error, match=r"the result.*180 bytes"):
        lanewise.evaluate("x + 1", {"scratch_limit": 180}, x=np.broadcast_to(1.0, 2**40))
