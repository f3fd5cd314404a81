import json

import pytest

from citewell import Citewell, CitewellError, Forbidden, NotFound
from citewell.agent.learning.playbooks import ALL_SHOWN, BEST_SHOWN
from citewell.agent.learning.skills import read_folder, skill_of
from citewell.core.principal import ADMIN
from citewell.core.trace import Trace
from tests.support import ROOT, citewell
from tests.tasks.plans import plan, step

NUTS = plan(step("a", "stock", item="nuts"))


def skill(name, description="Counts the stock.", more="", body="Count the nuts first."):
    return {"SKILL.md": f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}"}


def put(office, files, readers=None):
    return office.services.agent.playbooks.put(office.admin, files, readers)


def choosing(name):
    return json.dumps({"playbook": name})


def test_the_router_sees_descriptions_the_planner_the_body_and_a_resource_only_when_asked_for(office):
    put(office, skill("counting") | {"notes/how.md": "Use the blue ledger."})
    put(office, skill("by-hand", "Only on request.", "disable-model-invocation: true\n"))
    put(office, skill("salaries", "Works out salaries."), ["group:hr"])
    ana = office.member("ana")
    office.model.script(choosing("counting"), plan(resources=["notes/how.md"]), NUTS, "NO_ANSWER")
    run = office.task("How much stock is there?", principal=ana)
    router, first, second = map(str, office.model.requests[:3])
    assert "Counts the stock" in router and not any(each in router for each in ("nuts first", "by-hand", "salaries"))
    assert "nuts first" in first and "blue ledger" not in first and "blue ledger" in second
    assert (office.plan(run.id).playbook, office.plan(run.id).candidates) == ("counting", ["counting"])
    assert [(each.subject, each.why) for each in office.audit(run_id=run.id, action="playbook")] == [
        ("counting version 1", "counting")
    ]
    office.model.script(NUTS, "NO_ANSWER")
    assert office.plan(office.task("Count the stock.", playbook="By Hand", principal=ana).id).playbook == "by-hand"
    with pytest.raises(NotFound):
        office.task("Count.", playbook="salaries", principal=ana)
    office.services.agent.playbooks.share(office.admin, "counting", ["group:hr"])
    with pytest.raises(NotFound):
        office.run(run.id, principal=ana)


def test_a_playbook_narrows_the_tools_and_never_widens_them(office):
    added = put(office, skill("counting", more="allowed-tools: [stock, payroll, Bash]\n"))
    assert added.warnings == ["`allowed-tools` names bash, which is no tool here."]
    office.model.script(plan(step("a", "payroll", item="x")), plan(step("a", "book", item="x")), NUTS, "NO_ANSWER")
    run = office.task("Count the stock.", playbook="counting", principal=office.member("ana"))
    vetoes = [veto for change in office.plan(run.id).changes for veto in change.vetoes]
    assert [veto.alternative for veto in vetoes] == ["Use one of: stock."] * 2 and office.world.calls == ["stock nuts"]


def test_versions_readers_overlaps_and_deletion(office):
    playbooks = office.services.agent.playbooks
    assert [put(office, files, ["group:a"]).version for files in (skill("x"), skill("x"))] == [1, 1]
    second = put(office, skill("x", body="New."))
    assert (second.version, second.readers) == (2, ["group:a"])
    assert playbooks.opened(office.admin, "x", 1)[1] == skill("x")
    assert "overlaps that of x" in put(office, skill("y", "Counts all the stock.")).warnings[0]
    assert put(office, skill("z", "Plans a holiday.")).warnings == []
    with pytest.raises(Forbidden):
        playbooks.put(office.member("ana"), skill("mine"), None)
    assert playbooks.dependents(office.admin, "x").reports == 0
    playbooks.delete(office.admin, "x")
    assert [each.name for each in playbooks.listed(office.admin)] == ["y", "z"]


def test_past_a_few_dozen_only_the_best_are_shown(firm):
    playbooks, trace = firm.kb._services.agent.playbooks, Trace(id="t", question="")
    for number in range(ALL_SHOWN):
        playbooks.put(firm.admin, skill(f"form-{number}", f"Fills in tax form number {number}."), None)
    assert len(playbooks.candidates(firm.admin, "anything", trace)) == ALL_SHOWN
    playbooks.put(firm.admin, skill("zoo", "Books flights and hotels for a business trip."), None)
    best = playbooks.candidates(firm.admin, "I must travel to Paris", trace)
    assert (len(best), best[0].name) == (BEST_SHOWN, "zoo") and trace.degraded == []
    ranked = playbooks.ranker.ranked("My dog is ill", ["Helps with it."] * 3, ["tax", "pets", "cars"])
    assert ranked[0] == 1


def test_playbooks_are_still_ranked_when_the_entailment_model_is_missing(tmp_path):
    with Citewell(tmp_path / "home", embedding_model="none", check_model=str(tmp_path)) as kb:
        playbooks, trace = kb._services.agent.playbooks, Trace(id="t", question="")
        for number in range(ALL_SHOWN + 1):
            playbooks.put(ADMIN, skill(f"form-{number}", f"Fills in form F{number}."), None)
        assert playbooks.candidates(ADMIN, "Fill in F17", trace)[0].name == "form-17"
    assert [each.code for each in trace.degraded] == ["playbook_ranking"]


def test_the_shipped_playbooks_load_without_a_warning(firm):
    added = [firm.add_playbook(folder) for folder in sorted((ROOT / "examples/playbooks").iterdir())]
    assert [each.warnings for each in added] == [[], [], []] and added[0].resources == ["references/clauses.md"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_folder_as_people_save_it(tmp_path, encoding):
    text = "\n---\nName:\xa0Café Order\nDescription: >\n  Orders\n  coffee.\nAllowed_Tools: SQL, search\n---\nGo."
    (tmp_path / "Skill.MD").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "logo.png").write_bytes((ROOT / "docs/evidence.png").read_bytes())
    files, warnings = read_folder(tmp_path)
    read = skill_of(files)
    assert (read.name, read.description, read.tools) == ("café-order", "Orders coffee.", ["sql", "search"])
    assert list(read.files) == ["SKILL.md"] and warnings == ["logo.png is not text, and was left out."]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"README.md": "Hello"}, "no SKILL.md"),
        ({"SKILL.md": "Just text"}, "no front matter"),
        (skill("x", "Use when: asked"), "line 3"),
        (skill("x", ""), "description needs"),
        (skill("a/b"), "cannot be a playbook's name"),
        (skill("x", body=" "), "no instructions"),
        (skill("x", more="disable-model-invocation: perhaps\n"), "neither true nor false"),
        (skill("x", body="a" * 20_001), "longer than"),
    ],
)
def test_a_bad_playbook_is_refused_with_its_cause(files, cause):
    with pytest.raises(CitewellError, match=cause):
        skill_of(files)


def test_the_command_adds_a_folder_of_playbooks_and_a_bad_one_stops_no_other(server, write, tmp_path):
    write("all/a/SKILL.md", "No front matter.")
    write("all/Only For Nobody/SKILL.md", "---\ndescription: Counts.\n---\nCount.")
    done = citewell(server.home, "playbooks", "add", tmp_path / "all", "--reader", "user:nobody")
    assert (done.returncode, done.stdout) == (1, "only-for-nobody: version 1, for user:nobody.\n")
    assert "a: SKILL.md has no front matter" in done.stderr
