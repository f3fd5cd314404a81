import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Barrier
from zoneinfo import ZoneInfo

import pytest

from citewell import Citewell, CitewellError, Forbidden, InvalidInput, NotFound
from citewell.app.services import Services
from citewell.core.principal import ADMIN
from citewell.core.settings import load_settings
from citewell.store.queries.schedules import ScheduleRows
from tests.receivers import Hook, Mailbox
from tests.support import Company, citewell, sales_csv, until

SQL = "SELECT region, sum(amount) AS total FROM sales WHERE region = :region GROUP BY 1"
TEMPLATE = {"title": "Sales: {region}", "parameters": {"region": None}, "sections": [{"heading": "Totals", "sql": SQL}]}
WORDS = {"title": "Reminder", "sections": [{"heading": "Today", "text": "Hand in your hours."}]}
NEW_YEAR = "0 0 1 1 *"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with Mailbox() as mail, Citewell(tmp_path_factory.mktemp("due"), embedding_model="none", smtp_url=mail.url) as kb:
        yield kb, mail


@pytest.fixture
def office(opened, tmp_path):
    kb, mail = opened
    mail.received.clear()
    office = Company(kb, tmp_path)
    office.mail, office.services = mail, kb._services
    office.accounts = office.services.access.accounts
    office.ana = office.accounts.add_user(office.admin, "ana", ["finance"])[0].principal()
    office.sales = office.add("sales.csv", sales_csv(20)).document_id
    office.save_template("Sales", TEMPLATE)
    office.set_destination("finance", mail.address, "group:finance")
    office.id = office.add_schedule(
        "sales", "Finance", NEW_YEAR, timezone="UTC", parameters={"region": "North"}, format="md", principal=office.ana
    ).id
    return office


def turn_back(services, schedule_id, years=0):
    """As if Citewell had not been running since an earlier New Year."""
    with services.stores.catalog.write() as tx:
        due_at = datetime(datetime.now(UTC).year - years, 1, 1, tzinfo=UTC)
        tx.schedules.put(replace(tx.schedules.get(schedule_id), next_at=due_at))


def settled(office):
    office.services.agent.schedules.runner.run_due()
    return until(lambda: [r for r in office.schedule(office.id).last_runs[:1] if r.state not in ("making", "sending")])[
        0
    ]


def test_a_due_schedule_sends_one_report_however_long_it_was_overdue(office):
    year = datetime.now(UTC).year
    turn_back(office.services, office.id, years=3)
    ran = settled(office)
    assert (ran.state, ran.missed, ran.due_at.year) == ("sent", 3, year)
    [message], [report] = office.mail.received, office.reports(principal=office.ana)
    assert (message["Subject"], report.id) == ("Sales: North", ran.report_id)
    assert "North | 110" in message.get_body("plain").get_content()
    turn_back(office.services, office.id)
    assert settled(office) == ran and office.schedule(office.id).next_at == datetime(year + 1, 1, 1, tzinfo=UTC)


def test_it_reads_what_its_owner_may_read_at_that_time_and_holds_back_an_incomplete_report(office):
    office.set_destination("ana", "ana@example.com", "user:ana", notices=True)
    office.share(office.sales, ["group:finance"])
    office.accounts.change_user(office.admin, "ana", groups=[])
    turn_back(office.services, office.id)
    assert settled(office).state == "incomplete"
    [notice], [report] = until(lambda: office.mail.received), office.reports(principal=office.ana)
    assert (notice["To"], report.failed_sections) == ("ana@example.com", 1) and "not sent" in notice["Subject"]


def test_a_report_that_found_nothing_is_not_sent(office):
    office.save_template("sales", TEMPLATE | {"sections": [{"heading": "Hours", "question": "When is lunch?"}]})
    office.run_schedule(office.id, principal=office.ana)
    assert settled(office).state == "incomplete" and office.mail.received == []


def test_it_leaves_out_what_the_destination_may_not_read(office):
    office.share(office.sales, ["user:ana"])
    office.run_schedule(office.id, principal=office.ana)
    assert settled(office).state == "incomplete" and office.mail.received == []


@pytest.mark.parametrize(("approve", "state"), [(True, "sent"), (False, "denied")])
def test_a_restricted_report_waits_for_an_admin(office, approve, state):
    office.share(office.sales, ["group:finance"])
    turn_back(office.services, office.id)
    ran = settled(office)
    [approval], [send] = office.approvals(), office.sends(ran.report_id)
    assert (ran.state, approval.level, send.approval_id, office.mail.received) == ("waiting", "admin", approval.id, [])
    office.decide(approval.id, approve=approve)
    assert (settled(office).state, len(office.mail.received)) == (state, approve)


def test_pausing_withdraws_a_waiting_send_and_resuming_makes_up_for_nothing(office):
    office.share(office.sales, ["group:finance"])
    office.run_schedule(office.id, principal=office.ana)
    assert settled(office).state == "waiting"
    turn_back(office.services, office.id, years=-1)
    paused = office.change_schedule(office.id, paused=True)
    assert (paused.stopped, paused.next_at, paused.last_runs[0].state) == ("paused", None, "cancelled")
    assert office.approvals() == []
    assert office.change_schedule(office.id, cron="0 9 * * *", principal=office.ana).stopped == "paused"
    resumed = office.change_schedule(office.id, paused=False, principal=office.ana)
    assert timedelta() < resumed.next_at - datetime.now(UTC) <= timedelta(days=1) and len(resumed.last_runs) == 1


@pytest.mark.parametrize(
    "reason",
    [
        "owner_disabled",
        "owner_erased",
        "template_removed",
        "template_changed",
        "destination_removed",
        "recipient_disabled",
    ],
)
def test_it_stops_and_says_why(office, reason):
    office.accounts.add_user(office.admin, "chief", role="admin")
    office.accounts.add_user(office.admin, "ben")
    for name in ("ana", "chief"):
        office.set_destination(name, f"{name}@example.com", f"user:{name}", notices=True)
    office.set_destination("finance", "ben@example.com", "user:ben")
    causes = {
        "owner_disabled": lambda: office.accounts.change_user(office.admin, "ana", disabled=True),
        "owner_erased": lambda: office.services.admin.offboarding.erase(office.admin, "ana"),
        "template_removed": lambda: (office.remove_template("sales"), office.save_template("sales", TEMPLATE)),
        "template_changed": lambda: office.save_template("sales", WORDS),
        "destination_removed": lambda: (
            office.remove_destination("finance"),
            office.set_destination("finance", "others@example.com", "everyone"),
        ),
        "recipient_disabled": lambda: office.accounts.change_user(office.admin, "ben", disabled=True),
    }
    causes[reason]()
    assert [(each.stopped, each.next_at) for each in office.schedules()] == [(reason, None)]
    turn_back(office.services, office.id)
    office.services.agent.schedules.runner.run_due()
    notice = until(lambda: office.mail.received)[0]
    assert notice["To"] == f"{'chief' if reason.startswith('owner') else 'ana'}@example.com"
    assert "has stopped" in notice["Subject"] and office.schedule(office.id).last_runs == []
    assert office.audit(action="schedule")[0].decision == "stopped"


def test_only_its_owner_runs_or_changes_it_until_an_admin_takes_it_over(office):
    ben = office.member("ben")
    assert office.schedules(principal=ben) == []
    for act in (office.schedule, office.run_schedule, office.remove_schedule, office.change_schedule):
        with pytest.raises(NotFound):
            act(office.id, principal=ben)
    with pytest.raises(Forbidden):
        office.run_schedule(office.id)
    with pytest.raises(Forbidden):
        office.change_schedule(office.id, format="pdf")
    office.services.admin.offboarding.erase(office.admin, "ana")
    assert not re.search("ana|North", str(replace(office.schedule(office.id), id="")))
    taken = office.change_schedule(office.id, take_over=True, parameters={"region": "South"})
    assert (taken.owner, taken.stopped) == ("boss", None)
    office.run_schedule(office.id)
    assert settled(office).state == "sent"


def test_what_could_never_run_is_refused_at_once(office):
    usual = {"template": "sales", "destination": "finance", "cron": NEW_YEAR, "parameters": {"region": "North"}}
    for wrong in ({"template": "x"}, {"destination": "x"}, {"parameters": {}}, {"timezone": "Mars"}, {"format": "gif"}):
        with pytest.raises((InvalidInput, NotFound)):
            office.add_schedule(**usual | wrong)
    office.add("Supplier agreement.md", "It lasts two years.", readers=["group:legal"])
    with pytest.raises(InvalidInput, match="No document that the report may read"):
        office.add_schedule("contract-review", "finance", NEW_YEAR)
    with pytest.raises(InvalidInput, match="corn"):
        office.change_schedule(office.id, corn=NEW_YEAR, principal=office.ana)
    assert len(office.schedules()) == 1


def test_a_report_is_dated_by_its_schedules_time_zone(office):
    for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago"):
        office.change_schedule(office.id, timezone=zone, principal=office.ana)
        office.run_schedule(office.id, principal=office.ana)
        settled(office)
        [file] = office.mail.received.pop().iter_attachments()
        assert file.get_filename() == f"Sales North {datetime.now(ZoneInfo(zone)).date()}.md"


def test_a_crash_before_or_after_the_commit_leaves_one_report(tmp_path, monkeypatch):
    settings = load_settings(home=tmp_path / "home", embedding_model="none")
    with Hook() as hook:
        with Citewell(settings.home, embedding_model="none") as kb:
            kb.save_template("hours", WORDS)
            kb.set_destination("portal", hook.address, "everyone")
            made = kb.add_schedule("hours", "portal", NEW_YEAR, timezone="UTC")
        with closing(Services(settings)) as services:
            turn_back(services, made.id)
            for owner, name in ((ScheduleRows, "add_run"), (services.runs, "dispatch")):
                with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
                    patch.setattr(owner, name, lambda *_: 1 / 0)
                    services.agent.schedules.runner.run_due()
        with Citewell(settings.home, embedding_model="none", tool_policy="send_report=allow") as kb:
            until(lambda: [each.state for each in kb.schedule(made.id).last_runs] == ["sent"])
            assert len(kb.reports()) == len(hook.received) == 1
        with Citewell(settings.home, embedding_model="none", tool_policy="send_report=forbid") as kb:
            with pytest.raises(CitewellError, match="turned off"):
                kb.run_schedule(made.id)
            turn_back(kb._services, made.id, years=1)
            kb._services.agent.schedules.runner.run_due()
            assert len(hook.received) == 1


def test_several_workers_send_each_of_many_due_schedules_once(tmp_path, database_server):
    shared = {"database_url": database_server.new_database(), "files_url": str(tmp_path / "files")}
    with Hook() as hook, ExitStack() as opened:
        workers = [opened.enter_context(Citewell(tmp_path / name, embedding_model="none", **shared)) for name in "abc"]
        workers[0].save_template("hours", WORDS)
        workers[0].set_destination("portal", hook.address, "everyone")
        for _ in range(8):
            made = workers[0].add_schedule("hours", "portal", NEW_YEAR, timezone="UTC", format="md")
            turn_back(workers[0]._services, made.id, years=2)
        together = Barrier(len(workers))

        def look(worker):
            together.wait()
            worker._services.agent.schedules.runner.run_due()

        def all_sent():
            list(threads.map(look, workers))
            return all([run.state for run in each.last_runs] == ["sent"] for each in workers[1].schedules())

        with ThreadPoolExecutor(len(workers)) as threads:
            until(all_sent)
        assert len(workers[2].reports(principal=ADMIN)) == len(hook.received) == 8


def test_the_commands_save_a_template_schedule_it_and_warn_of_a_second_copy(server, tmp_path):
    def run(*arguments):
        return citewell(server.home, *arguments)

    (file := tmp_path / "hours.json").write_text(json.dumps(WORDS))
    with Hook() as hook:
        assert "whsec_" in run("destinations", "add", "desk", hook.address, "--audience", "everyone").stdout
        run("templates", "save", "hours", file)
        said = run("schedules", "add", "hours", "desk", "--every", "Monday", "--at", "5pm", "--timezone", "asia/seoul")
        assert re.search(r"At 17:00 on Monday \(Asia/Seoul\)\n  Next: Mon \S+ 17:00", said.stdout)
        [report_id] = re.findall(r"sent \((rep_\w+)\)", run("schedules", "run", said.stdout.partition(":")[0]).stdout)
        assert "--again" in run("reports", "send", report_id, "desk").stderr and len(hook.received) == 1
        assert ": sent" in run("reports", "send", report_id, "desk", "--again").stdout
        run("reports", "download", report_id, "--out", tmp_path, "--format", "md")
        assert len(list(tmp_path.glob("Reminder 2*.md"))) == 1
        run("destinations", "remove", "desk")
        assert "Stopped: Its destination was removed." in run("schedules", "list").stdout
