import threading

import pytest
from pydantic import BaseModel

from citewell import Citewell, InvalidInput, Tool
from tests.chat_server import ChatServer
from tests.receivers import Mailbox
from tests.support import Company


class World:
    def reset(self):
        self.rooms, self.calls, self.failing, self.stock = set(), [], set(), 42
        self.meeting = None


WORLD = World()


class _Item(BaseModel):
    item: str


class Stock(Tool):
    name, description, risk, Arguments = "stock", "How many are in stock.", "read", _Item

    def run(self, arguments, call):
        WORLD.calls.append(f"{self.name} {arguments.item}")
        if WORLD.meeting:
            WORLD.meeting.wait(5)
        if WORLD.calls[-1] in WORLD.failing:
            raise InvalidInput("It is out of order.", "Try later.")
        return self.do(arguments.item)

    def do(self, item):
        return f"There are {WORLD.stock} {item} in stock."


class Book(Stock):
    name, risk = "book", "write"

    def do(self, item):
        WORLD.rooms.add(item)
        if item == "attic":
            raise TimeoutError
        return item

    def compensation(self, arguments, result):
        return None if result == "roof" else ("cancel", {"item": result})


class Cancel(Stock):
    name, risk = "cancel", "write"

    def do(self, item):
        WORLD.rooms.remove(item)

    def compensation(self, arguments, result):
        return ("book", {"item": "loft"}) if arguments.item == "loft" else None


class Payroll(Stock):
    name, readers = "payroll", ("group:hr",)


@pytest.fixture(scope="session")
def _office(tmp_path_factory):
    with ChatServer() as model, Mailbox() as mail:
        settings = dict.fromkeys(("embedding_model", "reader_model", "check_model"), "none")
        settings |= {"llm_url": model.url, "smtp_url": mail.url, "fresh_seconds": 0, "tool_policy": "cancel=allow"}
        with Citewell(tmp_path_factory.mktemp("tasks"), tools=[Stock(), Book(), Cancel(), Payroll()], **settings) as kb:
            yield kb, model, mail


@pytest.fixture
def office(_office, tmp_path):
    office = Company(_office[0], tmp_path)
    office.model, office.mail, office.world, office.services = *_office[1:], WORLD, _office[0]._services
    office.model.requests.clear(), office.mail.received.clear(), WORLD.reset()

    def decide(approve=True):
        [approval] = office.approvals()
        return approval, office.kb.decide(approval.id, approve=approve, principal=office.admin)

    office.settle, office.together = decide, lambda count: setattr(WORLD, "meeting", threading.Barrier(count))
    return office
