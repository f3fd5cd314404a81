import json

import pytest

from citewell import InvalidInput
from citewell.core.settings import load_settings
from citewell.eval.runner import evaluate
from citewell.eval.trajectories.runner import TrialOptions
from tests.chat_server import ChatServer
from tests.serving import KEYWORDS_ONLY

FEE = "The fee is €25."


def test_a_sign_can_be_hidden_and_a_task_that_cannot_mean_what_it_says_is_refused(tmp_path, write):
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
        listed = {"groups": ["Sales, EMEA"], "hidden": "₩"}
        assert failings(listed, {"hidden": "€"}) == [set(), {"leak"}]
        for task, cause in [
            ({"groups": "finance, hr"}, "write a list"),
            ({"playbook": "fees"}, "only the way `task`"),
            ({"hidden": "fee"}, "the asker says 'fee'"),
        ]:
            with pytest.raises(InvalidInput, match=cause):
                failings(task)
