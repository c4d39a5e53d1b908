"""What the compiler did with a kernel's loops."""

import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Loop:
    """What the compiler did with one loop or array statement."""

    line: int
    vectorized: bool
    lanes: int
    unroll: int
    reason: str
    advice: str
    trip_count: str
    culprit_lines: tuple[int, ...]
    details: tuple[str, ...]

    def __str__(self) -> str:
        verdict = f"vectorized, {self.lanes} lanes" if self.vectorized else "scalar"
        notes = filter(None, (self.reason, *self.details, self.advice and f"help: {self.advice}"))
        return "\n  ".join((f"line {self.line}: {verdict}", *notes))


class Explanation(list[Loop]):
    """A list of loops. Printed, or shown in a notebook, it is their source with each verdict under its line."""

    def __init__(self, loops: Iterable[Loop] = (), source: str = "") -> None:
        super().__init__(loops)
        self._source = source

    def __str__(self) -> str:
        return "\n".join(text for text, _ in self._annotated())

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        def styled(text: str, loop: Loop | None) -> str:
            if loop is None:
                return html.escape(text)
            return f'<span style="color: {"#2a8a3a" if loop.vectorized else "#c25400"}">{html.escape(text)}</span>'

        return "<pre>" + "\n".join(styled(text, loop) for text, loop in self._annotated()) + "</pre>"

    def _annotated(self) -> Iterator[tuple[str, Loop | None]]:
        """Each line, with the loop that it is about unless it is source."""
        lines = self._source.rstrip().split("\n")  # As the compiler counts them.
        width = len(str(len(lines)))
        by_line: dict[int, list[Loop]] = {}
        for loop in self:
            by_line.setdefault(loop.line, []).append(loop)
        for number, line in enumerate(lines, 1):
            yield f"{number:{width}} | {line}".rstrip(), None
            indent = line[: len(line) - len(line.lstrip())]
            for loop in by_line.get(number, []):
                for note in str(loop).replace(f"line {number}:", "^", 1).split("\n"):
                    yield f"{'':{width}} | {indent}{note}", loop
