"""A chart as a PNG."""

import math
import re
import threading
from dataclasses import dataclass
from decimal import Decimal
from io import BytesIO
from itertools import accumulate, pairwise, zip_longest
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from citewell.core.lines import one_line
from citewell.core.results import Chart, Series
from citewell.reports.rendering.labels import ReportLabels, words_for
from citewell.reports.rendering.mupdf import cjk_font
from citewell.reports.rendering.style import INK, MUTED, RULE, ems, grouped, spelled_out, with_unit_named, wrapped

_COLOURS = "#2F6DA8 #E08E2B #3B9B7A #C2504A #8268B0 #8C6D55 #D37FB0 #7A8794 #B3B23A #56B4D3"
_DASHES, _HATCHES = ("-", "--", ":"), ("", "////", "....")
_WIDTH, _HEIGHT, _DPI, _SIZE = 7.2, 3.7, 180, 9
_LOW_HEIGHT, _SLANTED_HEIGHT, _SLANTED_EMS = 2.1, 0.2, 7.5
_LOW_ROWS = 10
_OTHER_SCALE, _MOST_PANELS = 8, 3
"""Beside a series that is so many times as large, a smaller one cannot be read."""
_MOST_SLICES, _MOST_ROWS, _MOST_FIGURES, _MOST_IN_LEGEND = 8, 40, 40, 30
_AXIS_EMS = 46
_CENTS = re.compile(r"-?\d{1,3}\.\d\d")
_CJK = re.compile("[\u1100-\u11ff\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef]")
_LOCK = threading.Lock()
"""matplotlib does not promise that even separate figures can be drawn at once."""


@dataclass(frozen=True)
class _Plotted:
    """A series, with its numbers. Its place in the chart gives it its colour."""

    place: int
    series: Series
    values: list[float]

    @property
    def known(self) -> list[float]:
        return [value for value in self.values if not math.isnan(value)]

    @property
    def peak(self) -> float:
        return max(map(abs, self.known), default=0)

    @property
    def is_share(self) -> bool:
        """Whether it splits 100%, give or take each value's rounding."""
        return len(self.known) > 1 and abs(sum(self.known) - 100) <= min(len(self.known) / 4, 2)


def draw(chart: Chart, words: ReportLabels | None = None, *, low: bool = False) -> bytes:
    """A `low` chart is for a report that is short of room. It has no title, which its caption then gives."""
    words = words or words_for(chart.title)
    plotted = [
        _Plotted(place, series, [_number(series.values, n) for n in range(len(chart.labels))])
        for place, series in enumerate(chart.series)
    ]
    with _LOCK:
        size = _WIDTH, _LOW_HEIGHT if low else _HEIGHT
        figure = Figure(figsize=size, dpi=_DPI, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))
        if not any(each.known for each in plotted):
            axes = figure.add_subplot()
            axes.set_axis_off()
            axes.text(0.5, 0.5, words.missing, ha="center")
        elif chart.kind == "pie" and _is_a_whole([each.values for each in plotted]):
            figure.set_figheight(max(size[1], 0.4 + 0.35 * len(chart.labels)))
            _pie(figure.add_subplot(), chart, plotted[0].values)
        else:
            panels = _by_scale(plotted, has_unit=bool(chart.unit))
            drawn = _lines(figure, chart, panels) if chart.kind == "line" else _bars(figure, chart, panels, words, low)
            if len(panels) < len(plotted):
                _legend(figure, [drawn[each.place] for each in plotted], [spelled_out(s.name) for s in chart.series])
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


def _by_scale(plotted: list[_Plotted], *, has_unit: bool) -> list[list[_Plotted]]:
    """The series that can share an axis. Each group gets a panel of its own, and the widest gaps part them first."""
    ranked = sorted((each for each in plotted if each.peak), key=lambda each: -each.peak)
    gaps = {
        at: math.inf if larger.is_share != smaller.is_share and not has_unit else larger.peak / smaller.peak
        for at, (larger, smaller) in enumerate(pairwise(ranked), 1)
    }
    widest = sorted(gaps, key=lambda at: -gaps[at])[: _MOST_PANELS - 1]
    cuts = sorted(at for at in widest if gaps[at] >= _OTHER_SCALE)
    panel_of = {each.place: sum(cut <= at for cut in cuts) for at, each in enumerate(ranked)}
    panels: dict[int, list[_Plotted]] = {}
    for each in plotted:
        panels.setdefault(panel_of.get(each.place, 0), []).append(each)
    return list(panels.values())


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


def _figures(plotted: _Plotted, words: ReportLabels) -> list[str]:
    """A price keeps its cents, as in its table."""
    return [
        words.missing if math.isnan(value) else text if text and _CENTS.fullmatch(text) else _figure(value)
        for value, text in zip_longest(plotted.values, plotted.series.values[: len(plotted.values)])
    ]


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


def _room(panels: int) -> float:
    """The width of each panel's axis, in ems. A further panel needs room for its own scale."""
    return (_AXIS_EMS - 7 * (panels - 1)) / panels


def _lines(figure: Figure, chart: Chart, panels: list[list[_Plotted]]) -> dict[int, Any]:
    drawn = {}
    # A value between two gaps has no line, and shows only by its dot.
    dots = {"marker": "o", "markersize": 4 if len(chart.labels) <= _MOST_FIGURES else 1.8}
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for each in panel:
            colour, pattern = _colour(each.place)
            [drawn[each.place]] = axes.plot(each.values, color=colour, ls=_DASHES[pattern], linewidth=1.6, **dots)
        _frame(axes, chart, panel, _room(len(panels)), sideways=False)
    return drawn


def _bars(figure: Figure, chart: Chart, panels: list[list[_Plotted]], words: ReportLabels, low: bool) -> dict[int, Any]:
    count, room, abreast = len(chart.labels), _room(len(panels)), max(map(len, panels))
    figures = {each.place: _figures(each, words) for panel in panels for each in panel}
    bars, longest = count * abreast, max(ems(text) for series in figures.values() for text in series)
    crowded = max(map(ems, chart.labels)) * count > room or (bars <= _MOST_FIGURES and longest * bars > room)
    # Bars that lie on their side need a line each, and a low chart has only a few.
    slanted = crowded and low and bars > _LOW_ROWS and count <= min(_MOST_ROWS, room / 1.1)
    sideways = crowded and count <= _MOST_ROWS and not slanted
    if sideways:
        tall = count <= _MOST_ROWS / 2 and max(map(ems, chart.labels)) > 18
        figure.set_figheight(min((0.7 if low else 1.3) + count * max(0.38 if tall else 0.22, 0.2 * abreast), 9))
    elif slanted:
        figure.set_figheight(_LOW_HEIGHT + _SLANTED_HEIGHT)
    drawn = {}
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False, sharey=sideways)[0], panels, strict=True):
        thickness = (0.8 if len(panel) > 1 else 0.65) / len(panel)
        for n, each in enumerate(panel):
            colour, pattern = _colour(each.place)
            places = [place + (n - (len(panel) - 1) / 2) * thickness for place in range(count)]
            lengths = [0 if math.isnan(value) else value for value in each.values]
            add = axes.barh if sideways else axes.bar
            drawn[each.place] = add(places, lengths, thickness, color=colour, hatch=_HATCHES[pattern])
            if bars <= _MOST_FIGURES and not (slanted and longest * bars > room):
                axes.bar_label(drawn[each.place], figures[each.place], padding=3)
        (axes.axvline if sideways else axes.axhline)(0, color=f"#{MUTED}", linewidth=0.8)
        if sideways:
            own = max(ems(text) for each in panel for text in figures[each.place])
            axes.margins(x=min(0.05 + own * 0.04 * len(panels), 1.2))
        else:
            axes.margins(y=0.14)
        # A figure at the end of a bar of no length stands beyond zero.
        axes.use_sticky_edges = any(value > 0 for each in panel for value in each.values)
        _frame(axes, chart, panel, room, sideways=sideways)
        if slanted:
            labels = [_shortened(label, _SLANTED_EMS) for label in chart.labels]
            if len(set(labels)) < len(set(chart.labels)):
                # Only their ends tell them apart.
                labels = [_shortened(label[::-1], _SLANTED_EMS)[::-1] for label in chart.labels]
            axes.set_xticks(range(count), labels, rotation=35, ha="right", rotation_mode="anchor")
    return drawn


def _frame(axes: Axes, chart: Chart, panel: list[_Plotted], room: float, *, sideways: bool) -> None:
    labels, count = chart.labels, len(chart.labels)
    amounts = axes.xaxis if sideways else axes.yaxis
    if sideways:
        axes.set_yticks(range(count), [_label(label, 18, 2 if count <= _MOST_ROWS / 2 else 1) for label in labels])
        axes.set_ylim(count - 0.4, -0.6)
    else:
        step = math.ceil(count * (min(max(map(ems, labels)), 8) + 1) / room)
        axes.set_xticks(range(0, count, step), [_label(text, room * step / count - 0.5, 3) for text in labels[::step]])
        axes.set_xlim(-0.6, count - 0.4)
    if sideways:
        # Each figure on the scale needs its own width, beside the labels' share of the axis.
        ticks = max(min(int(room * 0.6 / (ems(_figure(round(max(map(abs, axes.get_xlim()))))) + 1.5)), 6), 2)
    else:
        ticks = 4 if axes.figure.bbox.height < _HEIGHT * _DPI else 6
    amounts.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    amounts.set_major_formatter(FuncFormatter(lambda value, _: grouped(f"{Decimal(f'{value + 0:.13g}'):f}")))
    name = with_unit_named(spelled_out(panel[0].series.name), chart.unit) if len(panel) == 1 else chart.unit or ""
    amounts.set_label_text(_label(name, min(room, 24) if sideways else 11 if ticks == 4 else 22, 2))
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
