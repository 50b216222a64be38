"""The small pictures of the Methods page. They are sketches, and show no data."""

from collections.abc import Sequence

BLUE, ORANGE, GREY = "#3D9BD5", "#E69F00", "#8A8F98"
_LEFT, _RIGHT = ((60, 45), (95, 70), (50, 85)), ((235, 40), (265, 75), (215, 80))
_UNLABELLED = ((35, 60), (80, 30), (115, 45), (85, 95), (125, 85), (195, 50), (285, 45), (245, 98), (290, 90))


def _picture(*parts: str) -> str:
    frame = f'viewBox="0 0 320 135" width="320" font-family="sans-serif" font-size="12" fill="{GREY}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {frame} text-anchor="middle">{"".join(parts)}</svg>'


def _dots(places: Sequence[tuple[int, int]], colour: str, radius: int = 6) -> str:
    return "".join(f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>' for x, y in places)


def _words(x: int, y: int, text: str, colour: str = GREY, size: int = 12) -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" font-size="{size}">{text}</text>'


def _box(x: int, width: int, *lines: str) -> str:
    outline = f'<rect x="{x}" y="10" width="{width}" height="95" rx="8" fill="none" stroke="{GREY}"/>'
    return outline + "".join(_words(x + width // 2, 50 + 16 * n, line) for n, line in enumerate(lines))


SETS = _picture(
    _box(5, 140),
    _box(175, 140),
    _dots([(45, 38), (75, 38), (105, 38)], BLUE),
    _dots([(45, 78), (75, 78), (105, 78)], ORANGE),
    *(_words(x, y, "?", size=18) for x in (200, 230, 260, 290) for y in (45, 85)),
    _words(160, 62, "→", size=16),
    _words(75, 124, "A 3-shot support set"),
    _words(245, 124, "Queries"),
)
PROTOTYPES = _picture(
    f'<path d="M78 66 L130 58" stroke="{BLUE}" stroke-width="2"/>',
    f'<path d="M228 64 L148 58" stroke="{GREY}" stroke-dasharray="3"/>',
    _dots(_LEFT, BLUE),
    _dots(_RIGHT, ORANGE),
    _words(68, 74, "★", BLUE, 22),
    _words(238, 72, "★", ORANGE, 22),
    _words(139, 64, "?", size=18),
    _words(160, 124, "★ is the mean of a class's examples"),
)
QUICKFIT = _picture(
    _dots(_UNLABELLED, GREY, 3),
    _dots(_LEFT[:1], BLUE),
    _dots(_RIGHT[:1], ORANGE),
    _words(78, 74, "“sports”", BLUE, 15),
    _words(245, 74, "“health”", ORANGE, 15),
    _words(160, 124, "Names, a few labels, and unlabelled texts"),
)
TRANSFER = _picture(
    _box(2, 88, "Many English", "examples"),
    _box(116, 88, "Multilingual", "encoder"),
    _box(230, 88, "Texts in", "Swahili"),
    *(_words(x, 62, "→", BLUE, 16) for x in (103, 217)),
    _words(160, 124, "Train in one language, predict in another"),
)
