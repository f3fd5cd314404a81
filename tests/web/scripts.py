"""What the scripted model says in tasks."""

from tests.tasks.plans import plan, step

SKILL = "---\nname: {}\ndescription: {}\n{}---\nSearch first."
VETOED = plan(step("pay", "payroll"))
MEETING = plan(
    step("book", "book_room", room="{room}", day="Monday") | {"effect": "write", "title": "Book the {room}"},
    step("lunch", "order_lunch", ["book"], "ask", booking="{room}", people=12)
    | {"effect": "write", "title": "Order lunch"},
    room="hall",
)
"""There are too few lunches for it."""
