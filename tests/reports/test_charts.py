from io import BytesIO

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from citewell.reports.rendering import chart_png
from citewell.reports.rendering.charts import draw
from tests.reports.report_samples import chart

# matplotlib warns of a glyph that its font lacks, and of labels that leave no room for the chart.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def drawn(monkeypatch):
    figures, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *args, **more: figures.append(self) or save(self, *args, **more)
    )

    def drawn(chart, low=False):
        assert Image.open(BytesIO(draw(chart, low=True) if low else chart_png(chart))).format == "PNG"
        return figures[-1], {text.get_text() for text in figures[-1].findobj(Text)}

    return drawn


def test_korean_negative_and_missing_values_are_shown(drawn):
    assert {"지역별 매출", "서울", "1,234,567.5", "-420,000", "값 없음", "revenue (USD)"} <= drawn(chart())[1]


def test_pie_that_would_misstate_its_values_is_drawn_as_bars(drawn):
    assert drawn(chart("pie"))[0].axes[0].containers
    assert "서울\n1 USD (25.0%)" in drawn(chart("pie", a=["1", "3", "0"]))[1]


@pytest.mark.parametrize("kind", ["bar", "line", "pie"])
def test_no_label_is_read_as_mathematics(drawn, kind):
    bad = "$\\no{x}$"
    series = {bad: ["1"]} | ({} if kind == "pie" else {"_b": ["2"]})
    texts = drawn(chart(kind, [bad], title=bad, unit=bad, **series))[1]
    assert bad in texts and (kind == "pie" or "_b" in texts)


@pytest.mark.parametrize("kind", ["bar", "line"])
@pytest.mark.parametrize(
    ("count", "label"), [(120, "2025-01-{:02}"), (15, "{} 아주 긴 이름 " + "word " * 40), (40, "Item {}")]
)
def test_many_or_long_labels_do_not_overlap(drawn, kind, count, label):
    axes = drawn(chart(kind, map(label.format, range(count)), a=[str(n * 10**9) for n in range(count)]))[0].axes[0]
    for ticks in (axes.get_xticklabels(), axes.get_yticklabels()):
        boxes = [tick.get_window_extent() for tick in ticks]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)
        assert not any(tick.get_text().startswith("2025-") and "\n" in tick.get_text() for tick in ticks)


@pytest.mark.parametrize(("labels", "values"), [([], []), (["a", "b"], [None]), (["a"], ["Infinity"])])
def test_chart_without_values_says_so(drawn, labels, values):
    assert "no data" in drawn(chart("pie", labels, title="Sales", a=values))[1]


@pytest.mark.parametrize("kind", ["bar", "line"])
@pytest.mark.parametrize(
    ("second", "panels"),
    [(["52.1", "33.3", "14.6"], 2), (["0.5", "0.3", "0.2"], 2), (["90", "60", "20"], 1), (["0", "0", None], 1)],
)
def test_figures_of_different_scales_get_an_axis_each(drawn, kind, second, panels):
    figure, texts = drawn(chart(kind, unit=None, sales=["125", "80", "35"], other=second))
    assert len(figure.axes) == panels and {"sales", "other"} <= texts


@pytest.mark.parametrize("kind", ["bar", "line"])
@pytest.mark.parametrize("count", [3, 8, 24])
@pytest.mark.parametrize("with_share", [False, True])
def test_a_one_page_reports_chart_is_not_squashed(drawn, kind, count, with_share):
    series = {"sales": [str(n * 9_000) for n in range(count)], "share": [str(n) for n in range(count)]}
    made = chart(kind, map("United Kingdom {}".format, range(count)), **dict(list(series.items())[: 1 + with_share]))
    for axes in drawn(made, low=True)[0].axes:
        assert axes.bbox.height / axes.figure.dpi > (1.2 if count > 3 else 0.6)
        assert len({tick.get_text() for tick in axes.get_xticklabels()}) == len(axes.get_xticklabels())
        boxes = [tick.get_window_extent() for tick in axes.get_xticklabels() if not tick.get_rotation()]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_price_keeps_its_cents_and_its_unit_is_named_once(drawn):
    texts = drawn(chart(unit="EUR", **{"Price (EUR)": ["320.00", "18.50", "3.20"]}))[1]
    assert {"320.00", "18.50", "Price (EUR)"} <= texts
