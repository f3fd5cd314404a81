"""Plans as real models write them."""

import pytest

from citewell.agent.tasks.planner import PlanDraft
from tests.tasks.plans import plan, step


def test_numbered_steps_get_names_wherever_they_stand():
    inputs = {"query": r"SELECT '{1}' WHERE regexp_matches(code, '\d{1}')", "more": ["{step-2}", "{region}"]}
    steps = [{"id": 1}, {"id": "step-2", "after": [1]}, {"id": "last", "inputs": inputs}]
    _, second, last = PlanDraft(steps=[step | {"title": "A step", "tool": "sql"} for step in steps]).planned()
    assert (second.id, second.after, last.id) == ("step_2", ["step_1"], "last")
    assert last.inputs == {
        "query": r"SELECT '{step_1}' WHERE regexp_matches(code, '\d{1}')",
        "more": ["{step_2}", "{region}"],
    }


@pytest.mark.parametrize("written", ["{step-1}", "{step-1.output}", "step-1.output"])
def test_a_step_takes_an_output_as_models_write_it(written):
    steps = step("step-1", "sql", query="?"), step("b", "chart", evidence=written, kind="notes.output {x.output}")
    assert PlanDraft.model_validate_json(plan(*steps)).planned()[1].inputs == {
        "evidence": "{step_1}",
        "kind": "notes.output {x.output}",
    }


@pytest.mark.parametrize("name", ["needs", "after"])
def test_a_step_names_those_before_it_by_either_word(name):
    draft = PlanDraft.model_validate({"steps": [{"id": "2", "title": "Count", "tool": "stock", name: ["a"]}]})
    assert draft.planned()[0].after == ["a"]
