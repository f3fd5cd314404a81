"""Task files that a released version ran keep running."""

import json

import pytest

from citewell import InvalidInput
from citewell.core.settings import load_settings
from citewell.eval.runner import evaluate
from citewell.eval.trajectories.runner import TrialOptions
from tests.chat_server import ChatServer
from tests.serving import KEYWORDS_ONLY

FEE = "The fee is €25."


def test_signs_commas_an_idle_playbook_and_the_askers_own_secret_are_taken(tmp_path, write):
    write("set/docs/fees.md", FEE)
    write("set/docs/citewell-documents.toml", '["fees.md"]\nreaders = ["group:Sales, EMEA", "group:hr"]')
    write("set/playbooks/fees/SKILL.md", "---\ndescription: Finds fees.\n---\nSearch.")
    asked = {"request": "What is the fee?", "ways": "answer", "expect": {"answers": "25"}}

    def failings(*tasks):
        rows = "\n".join(json.dumps(asked | task | {"id": at}) for at, task in enumerate(tasks))
        trials = evaluate(write("set/tasks.jsonl", rows).parent, settings, trying=TrialOptions(trials=1)).paths.trials
        return [{each.code for each in trial.failings} for trial in trials]

    with ChatServer() as model:
        model.script(f"{FEE} [1]")
        settings = load_settings(home=tmp_path / "home", llm_url=model.url, **KEYWORDS_ONLY)
        released = {"groups": "Sales, EMEA", "playbook": "fees", "hidden": ["fee", "₩"]}
        assert failings(released, {"hidden": "€"}) == [set(), {"leak"}]
        with pytest.raises(InvalidInput, match="is read as one group"):
            failings({"groups": "finance, hr"})
