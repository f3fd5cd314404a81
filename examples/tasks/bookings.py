"""Tools with effects that can be taken back. They keep their state in `bookings.json`, in the working folder.

PYTHONPATH=examples/tasks CITEWELL_OWN_TOOLS=bookings:BookRoom,bookings:CancelRoom,bookings:OrderLunch citewell task ...
"""

import json
from pathlib import Path

from pydantic import BaseModel

from citewell import InvalidInput, Tool

FILE = Path("bookings.json")
LUNCHES = 10


def booked():
    return set(json.loads(FILE.read_text())) if FILE.exists() else set()


class BookRoom(Tool):
    name, description, idempotent = "book_room", "Books a meeting room for a day.", True

    class Arguments(BaseModel):
        room: str
        day: str

    def run(self, arguments, call):
        booking = f"{arguments.room} on {arguments.day}"
        FILE.write_text(json.dumps(sorted(booked() | {booking})))
        return booking

    def compensation(self, arguments, result):
        return "cancel_room", {"booking": result}


class CancelRoom(Tool):
    name, description, idempotent = "cancel_room", "Cancels a booking.", True

    class Arguments(BaseModel):
        booking: str

    def run(self, arguments, call):
        FILE.write_text(json.dumps(sorted(booked() - {arguments.booking})))


class OrderLunch(Tool):
    name, description = "order_lunch", "Orders lunch for a booked room."

    class Arguments(BaseModel):
        booking: str
        people: int

    def run(self, arguments, call):
        if arguments.people > LUNCHES:
            raise InvalidInput(f"The kitchen has only {LUNCHES} lunches left.", "Order fewer.")
