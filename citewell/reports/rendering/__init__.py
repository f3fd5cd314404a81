"""Reports and charts as files."""

from citewell.reports.rendering.formats import (
    MEDIA_TYPES,
    as_mail,
    as_markdown,
    as_text,
    chart_png,
    pages_filled,
    render,
)

__all__ = ["MEDIA_TYPES", "as_mail", "as_markdown", "as_text", "chart_png", "pages_filled", "render"]
