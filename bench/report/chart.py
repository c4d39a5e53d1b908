"""A bar chart of the speeds of each group of kernels, as SVG."""

from html import escape
from operator import itemgetter
from statistics import geometric_mean

from .measure import PRODUCT, Times
from .peers import BASELINE
from .speeds import best_in_c, best_peer

WIDTH = 720
LEFT = 160
TOP = 64
BAR = 13
LONGEST_BAR = WIDTH - LEFT - 60
COLOURS = {"best C compiler": "#b8bec6", "best of C and ISPC": "#78828e", PRODUCT: "#0b6bcb"}
GROUP = (len(COLOURS) + 1) * BAR


def mean_speeds(times: Times) -> list[float]:
    """Over scalar C, in the order of COLOURS."""
    contestants = (best_in_c, best_peer, itemgetter(PRODUCT))
    return [geometric_mean(row[BASELINE] / time_of(row) for row in times.values()) for time_of in contestants]


def label(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def chart(groups: dict[str, Times], title: str) -> str:
    means = {name: mean_speeds(times) for name, times in groups.items()}
    scale = LONGEST_BAR / max(max(speeds) for speeds in means.values())

    parts = ['<rect width="100%" height="100%" fill="white"/>', label(LEFT, 22, title)]
    for position, (name, colour) in enumerate(COLOURS.items()):
        x = LEFT + 170 * position
        parts += [bar(x, 34, BAR, colour), label(x + BAR + 6, 44, name)]
    for group, (name, speeds) in enumerate(means.items()):
        top = TOP + group * GROUP
        parts.append(label(LEFT - 8, top + 2 * BAR - 3, name, "end"))
        for position, (speed, colour) in enumerate(zip(speeds, COLOURS.values(), strict=True)):
            y = top + position * BAR
            parts += [bar(LEFT, y, speed * scale, colour), label(LEFT + speed * scale + 5, y + BAR - 3, f"{speed:.1f}")]

    size = f'width="{WIDTH}" height="{TOP + len(means) * GROUP}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>\n"])
