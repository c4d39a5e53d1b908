"""What lanewise raises."""

import re

# In the order of lw_error_kind, which starts at 1.
_KINDS = ("usage", "program", "argument", "run", "target", "memory", "timeout", "cancelled", "internal")


class Error(Exception):
    """A program that does not compile, or a call that fails."""

    __module__ = "lanewise"

    kind: str = "usage"
    """One of usage, program, argument, run, target, memory, timeout, cancelled and internal."""
    line: int = 0
    """The position in the source, from 1; 0 where there is none."""
    column: int = 0
    report: str = ""
    """The message as a compiler would print it, with the source line, a caret and the likely fix."""


class ArgumentError(Error, TypeError, ValueError):
    """Arguments that do not fit a kernel's signature."""

    __module__ = "lanewise"

    kind = "argument"


class CompileWarning(UserWarning):
    """A program that is legal, but probably does not mean what it says."""

    __module__ = "lanewise"


def _places_in(report: str) -> str:
    """The source line and the caret of each error. The rest of the report is in the message."""
    return "\n".join(re.findall(r"^.*\d: error: .*\n(.*\n\s*\^)$", report, re.MULTILINE))


def from_library(kind_number: int, message: str, line: int, column: int, report: str) -> Error:
    kind = _KINDS[kind_number - 1]
    error = ArgumentError(message) if kind == "argument" else Error(message)
    error.kind, error.line, error.column, error.report = kind, line, column, report
    if line:
        vars(error)["__notes__"] = [_places_in(report)]  # Tracebacks show these.
    return error
