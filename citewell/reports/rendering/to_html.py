"""A report as one HTML file that needs nothing else."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader

from citewell.reports.rendering import elements, style
from citewell.reports.rendering.elements import Layout

TEMPLATES = Environment(loader=PackageLoader(__package__, ""), autoescape=True, trim_blocks=True)
TEMPLATES.filters["base64"] = lambda data: b64encode(data).decode()
TEMPLATES.tests["a"] = isinstance


def write(layout: Layout) -> bytes:
    return TEMPLATES.get_template("report.html").render(report=layout, e=elements, style=style).encode()
