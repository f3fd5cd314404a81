"""Builds what the agent is taught with."""

from collections.abc import Callable, Mapping

from citewell.agent.learning.lessons import Lessons
from citewell.agent.learning.playbooks import Playbooks
from citewell.agent.learning.preferences import Preferences
from citewell.agent.learning.teaching import Teacher
from citewell.agent.loop.gate import Gate
from citewell.context import prompts
from citewell.models.registry import Models
from citewell.models.shortlists import Ranker
from citewell.runs.service import Runs
from citewell.store.catalog import Catalog


class Learning:
    def __init__(
        self,
        catalog: Catalog,
        runs: Runs,
        models: Models,
        gate: Gate,
        days: float,
        versions: Callable[[], Mapping[str, str]],
    ) -> None:
        self.playbooks = Playbooks(catalog, Ranker(models), gate.known)
        self.teacher = Teacher(catalog, days, lambda: {**versions(), "prompts": prompts.VERSION})
        self.lessons = Lessons(catalog, runs, self.teacher)
        self.preferences = Preferences(catalog)
