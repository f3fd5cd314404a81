"""A chart as a PNG."""

import math
import re
import threading
from decimal import Decimal
from io import BytesIO
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from citewell.core.lines import one_line
from citewell.core.results import Chart
from citewell.reports.rendering.labels import ReportLabels, words_for
from citewell.reports.rendering.mupdf import cjk_font
from citewell.reports.rendering.style import INK, MUTED, RULE, ems, grouped, spelled_out, wrapped

_COLOURS = "#2F6DA8 #E08E2B #3B9B7A #C2504A #8268B0 #8C6D55 #D37FB0 #7A8794 #B3B23A #56B4D3"
_DASHES, _HATCHES = ("-", "--", ":"), ("", "////", "....")
_WIDTH, _HEIGHT, _DPI, _SIZE = 7.2, 3.7, 180, 9
_LOW_HEIGHT, _SLANTED_EMS = 1.5, 7.5
_LOW_ROWS = 3
_MOST_SLICES, _MOST_ROWS, _MOST_FIGURES, _MOST_IN_LEGEND = 8, 40, 40, 30
_AXIS_EMS = 46
_CJK = re.compile("[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef]")
_LOCK = threading.Lock()
"""matplotlib does not promise that even separate figures can be drawn at once."""


def draw(chart: Chart, words: ReportLabels | None = None, *, low: bool = False) -> bytes:
    """A `low` chart is for a report that is short of room. It has no title, which its caption then gives."""
    words = words or words_for(chart.title)
    values = [[_number(series.values, n) for n in range(len(chart.labels))] for series in chart.series]
    with _LOCK:
        size = _WIDTH, _LOW_HEIGHT if low and chart.kind != "pie" else _HEIGHT
        figure = Figure(figsize=size, dpi=_DPI, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))
        axes = figure.add_subplot()
        if all(math.isnan(value) for series in values for value in series):
            axes.set_axis_off()
            axes.text(0.5, 0.5, words.missing, ha="center")
        elif chart.kind == "pie" and _is_a_whole(values):
            _pie(axes, chart, values[0])
        else:
            is_line = chart.kind == "line"
            drawn = _lines(axes, chart, values) if is_line else _bars(figure, axes, chart, values, words, low)
            _legend(figure, drawn, [spelled_out(series.name) for series in chart.series])
        title = None if low else figure.suptitle(_label(chart.title, 44, 3), x=0.01, ha="left")
        texts = figure.findobj(Text)
        font = cjk_font() if any(_CJK.search(text.get_text()) for text in texts) else None
        for text in texts:
            text.set(parse_math=False, usetex=False, color=f"#{INK}", fontproperties=font or "DejaVu Sans")
            text.set_fontsize(12 if text is title else _SIZE)
        file = BytesIO()
        figure.savefig(file, format="png", metadata={"Software": None})
    return file.getvalue()


def _number(values: list[str | None], n: int) -> float:
    try:
        number = float(values[n] or "nan")
    except (IndexError, ValueError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def _is_a_whole(values: list[list[float]]) -> bool:
    """A pie would misstate anything else, so that is drawn as bars."""
    first = values[0]
    return len(values) == 1 and len(first) <= _MOST_SLICES and all(value >= 0 for value in first) and any(first)


def _colour(n: int) -> tuple[str, int]:
    """Also which pattern tells it from an earlier use of the colour."""
    colours = _COLOURS.split()
    return colours[n % len(colours)], n // len(colours) % len(_DASHES)


def _label(text: str, room: float, most: int) -> str:
    lines = wrapped(one_line(text), room)
    return "\n".join(lines[:most]) + ("…" if len(lines) > most else "")


def _shortened(text: str, room: float) -> str:
    """Cut inside a word, since two labels may begin with the same one."""
    text = one_line(text)
    fitting = sum(width <= room for width in accumulate(map(ems, text)))
    return text if fitting == len(text) else f"{text[: fitting - 1].rstrip()}…"


def _figure(value: float) -> str:
    """Long fractions are rounded. The chart's query has every digit."""
    return grouped(f"{Decimal(f'{value:.2f}' if abs(value) >= 1 else f'{value + 0:.3g}').normalize():f}")


def _pie(axes: Axes, chart: Chart, values: list[float]) -> None:
    colours = [_colour(n)[0] for n in range(len(values))]
    axes.pie(values, colors=colours, startangle=90, counterclock=False, wedgeprops={"edgecolor": "white"})
    unit = f" {_label(chart.unit, 10, 1)}" if chart.unit else ""
    names = [
        f"{_label(label, 24, 1)}\n{_figure(value)}{unit} ({value / sum(values):.1%})"
        for label, value in zip(chart.labels, values, strict=True)
    ]
    axes.legend(axes.patches, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=_SIZE)
    axes.set_anchor("W" if max(map(ems, chart.labels)) > 12 else "C")


def _lines(axes: Axes, chart: Chart, values: list[list[float]]) -> list[Any]:
    drawn = []
    for n, series in enumerate(values):
        colour, pattern = _colour(n)
        # A value between two gaps has no line, and shows only by its dot.
        size = 4 if len(series) <= _MOST_FIGURES else 1.8
        drawn += axes.plot(series, color=colour, linestyle=_DASHES[pattern], linewidth=1.6, marker="o", markersize=size)
    _frame(axes, chart, sideways=False)
    return drawn


def _bars(
    figure: Figure, axes: Axes, chart: Chart, values: list[list[float]], words: ReportLabels, low: bool
) -> list[Any]:
    count, bars = len(chart.labels), len(chart.labels) * len(values)
    figures = [[words.missing if math.isnan(value) else _figure(value) for value in series] for series in values]
    longest = max(ems(text) for series in figures for text in series)
    crowded = max(map(ems, chart.labels)) * count > _AXIS_EMS or (bars <= _MOST_FIGURES and longest * bars > _AXIS_EMS)
    # Bars that lie on their side need a line each, which a low chart does not have.
    slanted = crowded and low and _LOW_ROWS < count <= _MOST_ROWS
    sideways = crowded and count <= _MOST_ROWS and not slanted
    if sideways:
        tall = count <= _MOST_ROWS / 2 and max(map(ems, chart.labels)) > 18
        figure.set_figheight(min((0.8 if low else 1.3) + count * max(0.38 if tall else 0.22, 0.2 * len(values)), 9))
    drawn, thickness = [], (0.8 if len(values) > 1 else 0.65) / len(values)
    for n, series in enumerate(values):
        colour, pattern = _colour(n)
        places = [place + (n - (len(values) - 1) / 2) * thickness for place in range(count)]
        lengths = [0 if math.isnan(value) else value for value in series]
        drawn.append(
            (axes.barh if sideways else axes.bar)(places, lengths, thickness, color=colour, hatch=_HATCHES[pattern])
        )
        if bars <= _MOST_FIGURES and not (slanted and longest * bars > _AXIS_EMS):
            axes.bar_label(drawn[-1], figures[n], padding=3)
    (axes.axvline if sideways else axes.axhline)(0, color=f"#{MUTED}", linewidth=0.8)
    if sideways:
        axes.margins(x=min(0.05 + longest * 0.04, 0.8))
    else:
        axes.margins(y=0.12)
    # A figure at the end of a bar of no length stands beyond zero.
    axes.use_sticky_edges = any(value > 0 for series in values for value in series)
    _frame(axes, chart, sideways=sideways)
    if slanted:
        labels = [_shortened(label, _SLANTED_EMS) for label in chart.labels]
        axes.set_xticks(range(count), labels, rotation=35, ha="right", rotation_mode="anchor")
    return drawn


def _frame(axes: Axes, chart: Chart, *, sideways: bool) -> None:
    labels, count = chart.labels, len(chart.labels)
    amounts = axes.xaxis if sideways else axes.yaxis
    if sideways:
        axes.set_yticks(range(count), [_label(label, 18, 2 if count <= _MOST_ROWS / 2 else 1) for label in labels])
        axes.set_ylim(count - 0.4, -0.6)
    else:
        step = math.ceil(count * (min(max(map(ems, labels)), 8) + 1) / _AXIS_EMS)
        room = _AXIS_EMS * step / count - 0.5
        axes.set_xticks(range(0, count, step), [_label(label, room, 3) for label in labels[::step]])
        axes.set_xlim(-0.6, count - 0.4)
    large = sideways and max(map(abs, axes.get_xlim())) >= 1e6
    is_low = not sideways and axes.figure.bbox.height < _HEIGHT * _DPI
    amounts.set_major_locator(MaxNLocator(3 if large or is_low else 6, steps=[1, 2, 5, 10]))
    amounts.set_major_formatter(FuncFormatter(lambda value, _: grouped(f"{Decimal(f'{value + 0:.13g}'):f}")))
    name = spelled_out(chart.series[0].name) if len(chart.series) == 1 else ""
    amounts.set_label_text(_label(f"{name} ({chart.unit})" if name and chart.unit else name or chart.unit or "", 24, 2))
    amounts.grid(color=f"#{RULE}", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.tick_params(length=0, pad=5, labelsize=_SIZE)
    axes.spines[:].set_visible(False)


def _legend(figure: Figure, drawn: list[Any], names: list[str]) -> None:
    if len(names) > 1:
        labels = [_label(name, 20, 1) for name in names[:_MOST_IN_LEGEND]]
        across = max(int(_AXIS_EMS // (max(map(ems, labels)) + 4)), 1)
        figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(labels) / across))
        rest = f"+{len(names) - len(labels)}" if len(names) > len(labels) else None
        figure.legend(drawn[: len(labels)], labels, loc="outside lower center", ncols=across, frameon=False, title=rest)
