"""Pictures as PNG, SVG or PDF files."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure

from wordmover import flow_picture
from wordmover.files.targets import replacing
from wordmover_engine.errors import InputError
from wordmover_engine.metrics.table import Metric
from wordmover_engine.reports import Calibration, Comparison

_LABELLED_ROWS = 80
_NUMBERED_ROWS = 15
_MOVED, _STAYED = "#d9622b", "#9db4c0"


def _chinese_font() -> str | None:
    """Looked for among the files, since Matplotlib's own list misses fonts that were installed later."""
    likely_first = sorted(
        font_manager.findSystemFonts(), key=lambda file: ("Sans" not in file, "Regular" not in file, file)
    )
    for file in likely_first:
        try:
            font = font_manager.get_font(file)
        except RuntimeError, OSError:
            continue
        if all(font.get_char_index(ord(char)) for char in "汉语图书"):
            font_manager.fontManager.addfont(file)
            return str(font.family_name)
    return None


@contextmanager
def _drawing(path: Path, size: tuple[float, float], labels: Sequence[str] = ()) -> Iterator[Figure]:
    families, vector = ["DejaVu Sans"], path.suffix.lower() == ".svg"
    if any(char >= "\u2e80" for label in labels for char in label if char.isalpha()):
        font = _chinese_font()
        if not font and not vector:
            raise InputError(
                "no installed font has Chinese characters; install one (fonts-noto-cjk), or plot to an .svg"
            )
        families += filter(None, [font])
    style = {"font.family": families, "text.parse_math": False, "svg.fonttype": "none"}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # Such as an emoji, which is drawn as a box.
        figure = Figure(size, dpi=130, layout="constrained")
        yield figure
        with replacing(path) as stream:
            figure.savefig(stream, format=path.suffix[1:].lower())


def heat_map(path: Path, labels: Sequence[str], values: Sequence[Sequence[float | None]], metric: Metric) -> None:
    matrix, count = np.array(values, float).reshape(len(labels), len(labels)), len(labels)
    short = [" ".join(label.split()) for label in labels]
    short = [label if len(label) <= 22 else f"{label[:21]}…" for label in short]
    side = 6.5 + 0.17 * min(count, _LABELLED_ROWS)
    with _drawing(path, (side + 1, side), short if count <= _LABELLED_ROWS else ()) as figure:
        axes = figure.subplots()
        image = axes.imshow(
            matrix, "Blues" if metric.is_similarity else "Blues_r", extent=(0.5, count + 0.5, count + 0.5, 0.5)
        )
        figure.colorbar(image, label=f"{metric.name} (darker is more alike)", shrink=0.7)
        if count <= _LABELLED_ROWS:
            axes.set_xticks(range(1, count + 1), short, rotation=55, ha="right", rotation_mode="anchor", fontsize=9)
            axes.set_yticks(range(1, count + 1), short, fontsize=9)
        for row, column in np.argwhere(np.isfinite(matrix)) if count <= _NUMBERED_ROWS else ():
            dark = (matrix[row, column] > (np.nanmin(matrix) + np.nanmax(matrix)) / 2) == metric.is_similarity
            place: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "fontsize": 8,
                "color": "white" if dark else "black",
            }
            axes.text(column + 1, row + 1, f"{matrix[row, column]:.2f}", **place)


def word_flow(path: Path, comparison: Comparison) -> None:
    picture = flow_picture.lay_out(comparison)
    size = (picture.width / 85, flow_picture.HEIGHT / 75)
    with _drawing(path, size, [label.text for label in picture.labels]) as figure:
        axes = figure.subplots()
        axes.set(xlim=(0, picture.width), ylim=(flow_picture.HEIGHT, 0))
        axes.axis("off")
        along = np.linspace(0, 1, 40)
        heights = flow_picture.TOP + along * (flow_picture.BOTTOM - flow_picture.TOP)
        for line in picture.lines:
            across = line.source_x + (line.target_x - line.source_x) * along**2 * (3 - 2 * along)
            axes.plot(
                across,
                heights,
                lw=0.8 * line.width,
                color=_STAYED if line.stays else _MOVED,
                alpha=0.7,
                solid_capstyle="butt",
            )
        for label in picture.labels:
            axes.text(
                label.x,
                flow_picture.TOP - 12 if label.top else flow_picture.BOTTOM + 22,
                label.text,
                ha="center",
                fontsize=12,
            )
        omitted = f"; {picture.omitted:,} cheaper moves are not drawn" if picture.omitted else ""
        axes.set_title(f"WMD {sum(move.cost for move in comparison.flow):.4f}; width is mass{omitted}", fontsize=10)


def calibration_curves(path: Path, calibration: Calibration) -> None:
    with _drawing(path, (7, 4.5)) as figure:
        axes = figure.subplots()
        for guards, style, name in ((True, "-", "with the verdict"), (False, ":", "threshold alone")):
            points = [point for point in calibration.points if point.guards == guards]
            thresholds = [point.threshold for point in points]
            axes.plot(
                thresholds, [point.precision for point in points], style, color="#1f6f8b", label=f"precision, {name}"
            )
            axes.plot(thresholds, [point.recall for point in points], style, color=_MOVED, label=f"recall, {name}")
        if calibration.recommended:
            axes.axvline(calibration.recommended.threshold, color="grey", lw=1, label="recommended")
        axes.set(
            xlabel=f"threshold on {calibration.metric}", ylim=(0, 1.02), title=f"{calibration.pairs:,} labelled pairs"
        )
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8)
