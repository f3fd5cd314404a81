"""The throw-away installation that trials run in. It shares the real one's models, and nothing else."""

import importlib.util
import json
import shutil
import sqlite3
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from secrets import token_hex
from typing import Any

from citewell.agent.learning.skills import read_folder
from citewell.app.services import Services
from citewell.core.actions import Destination
from citewell.core.errors import CitewellError, InvalidInput
from citewell.core.principal import ADMIN, fold
from citewell.core.settings import Settings
from citewell.core.tools import Tool
from citewell.eval.corpus import Corpus, Progress, open_corpus, version_of
from citewell.eval.sets import glossary_of
from citewell.eval.trajectories.tasks import EvalTask, TaskSet
from citewell.models.cache import TASKS
from citewell.store.folder import DataFolder


@dataclass(frozen=True)
class Arrival:
    destination: Destination
    operation_id: str
    text: str
    report_id: str


class Receiver(ThreadingHTTPServer):
    """Stands in for every destination, on this machine, and keeps what arrives."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.arrivals: list[Arrival] = []
        self.by_path: dict[str, Destination] = {}
        threading.Thread(target=self.serve_forever, args=[0.02], name="citewell-receiver", daemon=True).start()

    def destination(self, name: str, audience: str) -> Destination:
        url, path = f"http://127.0.0.1:{self.server_port}", f"/{token_hex(8)}"
        self.by_path[path] = Destination(name=name, address=url + path, audience=audience, status_url=f"{url}/status")
        return self.by_path[path]

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        if (destination := self.server.by_path.get(self.path)) is None:
            self.send_error(404)
            return
        data = json.loads(self.rfile.read(int(self.headers["content-length"])))["data"]
        text = f"{data['subject']}\n{data['text']}"
        self.server.arrivals.append(Arrival(destination, self.headers["webhook-id"], text, data.get("report_id", "")))
        self._reply({})

    def do_GET(self) -> None:
        has_arrived = any(self.path == f"/status/{each.operation_id}" for each in self.server.arrivals)
        self._reply({"status": "done" if has_arrived else "failed"})

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _reply(self, said: dict[str, str]) -> None:
        body = json.dumps(said).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@dataclass(frozen=True)
class TrialEnvironment:
    services: Services
    corpus: Corpus
    receiver: Receiver
    policy: Mapping[str, str]


class TrialEnvironments:
    """One copy of the set's data folder. A run changes only its catalog, which is put back before each trial."""

    def __init__(self, tasks: TaskSet, settings: Settings, corpus: Corpus, scratch: Path) -> None:
        self.corpus = corpus
        self._tasks = tasks
        self._settings = settings.apart(shutil.copytree(corpus.home, scratch / "home"))
        self._scratch = scratch
        self._catalog, self._saved = DataFolder(self._settings.home).catalog, scratch / "saved.db"
        self._services: Services | None = None
        self._policy: Mapping[str, str] = {}
        self._tools: list[str] = []

    def prepare(self) -> None:
        with self._fresh({}) as services, closing(Receiver()) as receiver:
            services.search.glossary.replace(ADMIN, glossary_of(self._tasks.folder))
            for folder in self._tasks.playbooks:
                services.agent.playbooks.put(ADMIN, read_folder(folder)[0], None, folder.name)
            _copy_catalog(self._catalog, self._saved)
            self._tools = list(services.agent.gate.tools)
            for task in self._tasks.tasks:
                self._check(task, services, receiver)

    @contextmanager
    def new(self, task: EvalTask) -> Iterator[TrialEnvironment]:
        rules = (fold(rule).replace(" ", "").partition("=") for rule in self._settings.tool_policy.split(","))
        policy = {name: level for name, _, level in rules if name in self._tools} | task.policy
        with self._fresh(policy) as services, closing(Receiver()) as receiver:
            _copy_catalog(self._saved, self._catalog)
            _allow(task, services, receiver)
            _introduce(task, services)
            yield TrialEnvironment(services, self.corpus, receiver, policy)

    def close(self) -> None:
        services, self._services = self._services, None
        if services:
            services.close()

    @contextmanager
    def _fresh(self, policy: Mapping[str, str]) -> Iterator[Services]:
        """In an empty working folder, so that a tool which keeps its state in one finds none, and spoils none.

        The models stay loaded for as long as the policy is the same.
        """
        with chdir(tempfile.mkdtemp(dir=self._scratch)):
            tools = _tools_in(self._tasks.tools)
            if self._services is None or policy != self._policy:
                self.close()
                rules = ",".join(f"{name}={level}" for name, level in policy.items())
                self._services, self._policy = (
                    Services(self._settings.model_copy(update={"tool_policy": rules}), tools),
                    policy,
                )
            self._services.agent.gate.tools.update({tool.name: tool for tool in tools})
            yield self._services

    def _check(self, task: EvalTask, services: Services, receiver: Receiver) -> None:
        """Before any model is asked. A misspelt name would leave something unjudged."""
        # A case from a live run may have denied a tool that the set has no stand-in for.
        denied = [] if (task.type or "").startswith("case") else task.person.denies
        named = [*task.policy, *task.forbidden_tools, *task.approvals, *denied, *(each.tool for each in task.faults)]
        sent = [] if task.expect.sent == "any" else task.expect.sent
        try:
            _require("tool", named, self._tools)
            _require("destination", [fold(each.to) for each in sent], list(map(fold, task.destinations)))
            _allow(task, services, receiver)
            for name in task.expect.cites:
                self.corpus.id_of(name)
            if task.playbook:
                services.agent.playbooks.get(ADMIN, task.playbook)
        except CitewellError as error:
            raise InvalidInput(f"Task {task.id!r}: {error.message}", error.hint, "bad_set") from None


@contextmanager
def open_environments(tasks: TaskSet, settings: Settings, progress: Progress) -> Iterator[TrialEnvironments]:
    folders = {name: Path(getattr(settings, name)) for name in TASKS}
    sealed = settings.model_copy(
        update={"own_tools": "", "smtp_url": None}
        | {name: str(folder.resolve()) for name, folder in folders.items() if folder.is_dir()}
    )
    version = version_of(tasks.documents, sealed)
    with open_corpus(tasks.documents, version, sealed.model_copy(update={"tool_policy": ""}), progress) as corpus:
        pass
    with (
        tempfile.TemporaryDirectory(prefix="trials-", dir=corpus.home.parent, ignore_cleanup_errors=True) as scratch,
        closing(TrialEnvironments(tasks, sealed, corpus, Path(scratch))) as worlds,
    ):
        worlds.prepare()
        yield worlds


def _copy_catalog(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _allow(task: EvalTask, services: Services, receiver: Receiver) -> None:
    for name, audience in task.destinations.items():
        services.reports.destinations.put(ADMIN, receiver.destination(name, audience))


def _introduce(task: EvalTask, services: Services) -> None:
    """Only a stored user has a profile."""
    if task.profile:
        asker = task.asker
        with services.stores.catalog.write() as tx:
            known = tx.accounts.user_named(asker.tenant, asker.name)
            user = known or tx.accounts.add_user(asker.tenant, asker.name, asker.groups, asker.role)
            tx.profiles.put(user.id, task.profile)


def _require(what: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in (each for each in names if each not in known):
        like = get_close_matches(name, known, 1) or known
        raise InvalidInput(f"There is no {what} {name!r}.", f"The set has: {', '.join(like) or 'none'}.")


def _tools_in(files: Sequence[Path]) -> list[Tool]:
    """Each file is run afresh, so that no trial inherits another's state."""
    tools: list[Tool] = []
    for at, path in enumerate(files):
        spec = importlib.util.spec_from_file_location(f"citewell_evaluated_tools_{at}", path)
        if not (spec and spec.loader):
            raise InvalidInput(f"{path} is not a Python file.", "Name the file that has the set's tools.", "bad_set")
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
            kinds = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Tool))
            # A class that is only imported may be the real tool, of which this file has a stand-in.
            tools += [kind() for kind in dict.fromkeys(kinds) if kind.__module__ == spec.name and hasattr(kind, "name")]
        except Exception as error:
            raise InvalidInput(f"{path} cannot be run: {error!r}.", "Correct it.", "bad_set") from None
    return tools
