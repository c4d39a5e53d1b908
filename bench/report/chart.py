"""A bar chart of the speeds of each kind of kernel, as SVG."""

from html import escape
from statistics import geometric_mean

from .measure import Times
from .peers import BASELINE
from .tables import PRODUCT, best_peer

WIDTH = 720
LEFT = 100
TOP = 64
BAR = 13
LONGEST_BAR = WIDTH - LEFT - 60
COLOURS = {"best C compiler": "#b8bec6", "best of C and ISPC": "#78828e", PRODUCT: "#0b6bcb"}
GROUP = (len(COLOURS) + 1) * BAR


def speeds_of(row: dict[str, float]) -> list[float]:
    """In the order of COLOURS."""
    in_c = {name: time for name, time in row.items() if not name.startswith("ispc")}
    return [row[BASELINE] / time for time in (best_peer(in_c), best_peer(row), row[PRODUCT])]


def label(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def chart(times: Times, title: str) -> str:
    kinds: dict[str, list[list[float]]] = {}
    for kernel, row in times.items():
        kinds.setdefault(kernel.partition("/")[0], []).append(speeds_of(row))
    means = {kind: [geometric_mean(column) for column in zip(*rows, strict=True)] for kind, rows in kinds.items()}
    scale = LONGEST_BAR / max(max(speeds) for speeds in means.values())

    parts = ['<rect width="100%" height="100%" fill="white"/>', label(LEFT, 22, title)]
    for position, (name, colour) in enumerate(COLOURS.items()):
        x = LEFT + 170 * position
        parts += [bar(x, 34, BAR, colour), label(x + BAR + 6, 44, name)]
    for group, (kind, speeds) in enumerate(means.items()):
        top = TOP + group * GROUP
        parts.append(label(LEFT - 8, top + 2 * BAR - 3, kind, "end"))
        for position, (speed, colour) in enumerate(zip(speeds, COLOURS.values(), strict=True)):
            y = top + position * BAR
            parts += [bar(LEFT, y, speed * scale, colour), label(LEFT + speed * scale + 5, y + BAR - 3, f"{speed:.1f}")]

    size = f'width="{WIDTH}" height="{TOP + len(means) * GROUP}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>\n"])
