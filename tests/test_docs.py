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

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/README.md")])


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
    listed = {}
    for cell, defaults in re.findall(r"^\| (`[A-Z].*?) \| ([^|]*?) ?\|", page("settings.md"), re.MULTILINE):
        names = re.findall(r"`(\w+)`", cell)
        values = defaults.split(", ") if defaults and len(names) > 1 else [defaults] * len(names)
        listed |= {name: value.strip("`") for name, value in zip(names, values, strict=True)}
    assert listed.keys() == {name.upper() for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, str | int | float) and field.default != "":
            assert type(field.default)(listed[name.upper()]) == field.default


def test_every_command_is_listed_and_has_help():
    table = page("usage.md").partition("## Commands")[2].partition("## Python")[0].partition("| --- |")[2]
    commands = get_command(app).commands
    assert set(re.findall(r"`([\w-]+)`", table)) == set(commands)
    below = [each for command in commands.values() for each in getattr(command, "commands", {}).values()]
    assert [command.name for command in [*commands.values(), *below] if not command.help] == []


def test_every_method_profile_and_limit_is_listed():
    methods = [name for name, _ in inspect.getmembers(Citewell) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}`" not in page("usage.md")] == []
    assert all(f"`{name}` | {e.tokens:,} | {e.window} |" in page("search.md") for name, e in PROFILES.items())
    stated = [value for name, value in vars(limits).items() if name.startswith("MAX_") and "BYTES" not in name]
    assert [value for value in stated if f" {value:,} " not in page("limits.md")] == []


def test_every_route_is_described_and_its_area_is_listed(server):
    paths = server.admin.get("/openapi.json").json()["paths"]
    assert [path for path, methods in paths.items() if not all("description" in m for m in methods.values())] == []
    table = "".join(re.findall(r"^\|.*", page("http.md"), re.MULTILINE))
    assert set(re.findall(r"`(/[^`]+)`", table)) == {re.match(r"(/v1)?/[^/]+", path)[0] for path in paths}
    named = {route for path in PAGES for route in re.findall(r"`[A-Z]+ (/[\w/{}.-]+)`", path.read_text("utf-8"))}
    assert named <= paths.keys()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_architecture_page_names_only_files_and_classes_that_exist():
    text, package = page("architecture.md"), ROOT / "citewell"
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", text)
    known = [each.as_posix() + "/" * each.is_dir() for each in package.rglob("*")]
    assert [p for p in paths if not (ROOT / p).exists() and not any(k.endswith(f"/{p}") for k in known)] == []
    source = "".join(each.read_text(encoding="utf-8") for each in package.rglob("*.py"))
    classes = set(re.findall(r"`([A-Z][a-z]\w+)[`.]", text))
    assert classes - set(re.findall(r"class (\w+)", source)) == set()
    assert {each.name for each in package.iterdir() if (each / "__init__.py").exists()} <= {p[:-1] for p in paths}


def test_no_page_holds_a_merges_markers():
    assert [path.name for path in PAGES if re.search("^[<>]{7} ", path.read_text(encoding="utf-8"), re.MULTILINE)] == []
