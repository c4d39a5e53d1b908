"""A JIT loop vectorizer for a small array language.

>>> import lanewise, numpy as np
>>> module = lanewise.compile("kernel norm(x: f64[n]) -> f64 { return sqrt(sum(x * x)) }")
>>> module.norm(np.array([3.0, 4.0]))
5.0
>>> lanewise.evaluate("2 * a + 1", a=np.arange(3))
array([1, 3, 5])
"""

from ._core import Cancel, host_supports, host_target
from ._core import version as _version
from ._errors import ArgumentError, CompileWarning, Error
from ._evaluate import evaluate
from ._explanation import Explanation, Loop
from ._kernel import Kernel, Module, Parameter, compile

__version__ = _version()

__all__ = [
    "ArgumentError",
    "Cancel",
    "CompileWarning",
    "Error",
    "Explanation",
    "Kernel",
    "Loop",
    "Module",
    "Parameter",
    "compile",
    "evaluate",
    "host_supports",
    "host_target",
]
