"""What can be checked of the Dockerfile and the compose file without an engine: that they fit this code."""

import json
import re

import yaml
from typer.main import get_command

from citewell.cli.main import app
from citewell.core.settings import Settings
from tests.support import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text(encoding="utf-8")
COMPOSE = (ROOT / "compose.yaml").read_text(encoding="utf-8")
OURS = [service for service in yaml.safe_load(COMPOSE)["services"].values() if "build" in service]


def test_their_commands_and_settings_exist():
    for arguments in (json.loads(DOCKERFILE.rpartition("\nCMD ")[2]), *(service["command"] for service in OURS)):
        command = get_command(app)
        while hasattr(command, "commands"):
            command, arguments = command.commands[arguments[0]], arguments[1:]
        assert command.make_context("citewell", list(arguments)).args == []
    assert {name.lower() for name in re.findall(r"CITEWELL_(\w+)", DOCKERFILE + COMPOSE)} <= set(Settings.model_fields)


def test_the_image_gets_what_it_copies_and_containers_have_time_to_drain():
    copied = {name for line in re.findall(r"^COPY (.*) \S+$", DOCKERFILE, re.MULTILINE) for name in line.split()}
    assert all((ROOT / name).exists() for name in copied)
    assert copied == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert "--requirements pyproject.toml --all-extras" in DOCKERFILE
    drain = Settings.model_fields["drain_seconds"].default
    assert all(int(service["stop_grace_period"].rstrip("s")) > drain for service in OURS)
