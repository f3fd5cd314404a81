"""Plans as real models write them."""

from citewell.agent.tasks.planning import Draft


def test_numbered_steps_get_names_wherever_they_stand():
    inputs = {"query": r"SELECT '{1}' WHERE regexp_matches(code, '\d{1}')", "more": ["{step-2}", "{region}"]}
    steps = [{"id": 1}, {"id": "step-2", "after": [1]}, {"id": "last", "inputs": inputs}]
    _, second, last = Draft(steps=[step | {"title": "A step", "tool": "sql"} for step in steps]).planned()
    assert (second.id, second.after, last.id) == ("step_2", ["step_1"], "last")
    assert last.inputs == {
        "query": r"SELECT '{step_1}' WHERE regexp_matches(code, '\d{1}')",
        "more": ["{step_2}", "{region}"],
    }
