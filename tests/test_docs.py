import inspect
import re
import subprocess
import sys

import pytest
from typer.main import get_command

from citewell import Citewell
from citewell.cli.main import app
from citewell.core import limits
from citewell.core.settings import Settings
from citewell.retrieval.rerank import PROFILES
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "printed"),
    [("README.md", "within 30 days"), ("docs/usage.md", "within 14 days"), ("docs/agent.md", "succeeded")],
)
def test_the_python_examples_run(tmp_path, name, printed):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    assert printed in subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], cwd=tmp_path).decode()


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `([A-Z_]+)` \| ?`?(.*?)`? \|", page("settings.md"), re.MULTILINE))
    assert listed.keys() == {name.upper() for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, str | int | float) and field.default != "":
            assert type(field.default)(listed[name.upper()]) == field.default


def test_every_command_method_profile_and_limit_is_listed():
    assert set(re.findall(r"^\| `citewell ([\w-]+)", page("usage.md"), re.MULTILINE)) == set(get_command(app).commands)
    methods = [name for name, _ in inspect.getmembers(Citewell) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}`" not in page("usage.md")] == []
    assert all(f"`{name}` | {e.tokens:,} | {e.window} |" in page("search.md") for name, e in PROFILES.items())
    stated = [value for name, value in vars(limits).items() if name.startswith("MAX_") and "BYTES" not in name]
    assert [value for value in stated if f"| {value:,} " not in page("limits.md")] == []


def test_every_route_is_listed(server):
    assert set(re.findall(r" (/[\w/{}.-]+)`", page("http.md"))) == set(
        server.admin.get("/openapi.json").json()["paths"]
    )


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_no_page_holds_a_merges_markers():
    assert [path.name for path in PAGES if re.search("^[<>]{7} ", path.read_text(encoding="utf-8"), re.MULTILINE)] == []
