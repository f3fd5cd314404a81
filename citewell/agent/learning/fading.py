"""How much a lesson still counts."""

import math
from dataclasses import replace
from datetime import timedelta

from citewell.core.learning import Lesson
from citewell.store.catalog import Transaction
from citewell.store.queries.lessons import LessonRow
from citewell.store.queries.rows import now

LEAST_WEIGHT = 0.3
_AFTER_BAD_FEEDBACK, _AFTER_A_CHANGE = 0.5, 0.25


def weighed(tx: Transaction, row: LessonRow, half_life_days: float) -> Lesson:
    """An admin's confirmation restores its weight. A helpful answer that used it restores only what age took."""
    lesson = row.lesson
    if lesson.status != "live" or lesson.confirmed_at is None:
        return lesson
    ratings = tx.lessons.ratings(lesson.id, lesson.confirmed_at)
    days = (now() - max([lesson.confirmed_at, *(when for when, helpful in ratings if helpful)])) / timedelta(days=1)
    unhelpful = sum(not helpful for _, helpful in ratings)
    has_changed = tx.versions.in_force(origins_of(lesson)) != row.in_force
    factors = {
        f"Nobody has confirmed it for {days:,.0f} days.": 0.5 ** (days / half_life_days),
        f"Answers that used it and were rated unhelpful: {unhelpful}.": _AFTER_BAD_FEEDBACK**unhelpful,
        "One of its sources has another version in force.": _AFTER_A_CHANGE if has_changed else 1,
        "Its run used a lesson that is now quarantined.": not tx.lessons.quarantined(tx.lessons.sources(lesson.id)),
    }
    weight = math.prod(factors.values())
    fading = [cause for cause, factor in factors.items() if factor < 0.9]
    return replace(lesson, weight=round(weight, 2), fading=fading, in_use=weight >= LEAST_WEIGHT)


def origins_of(lesson: Lesson) -> list[tuple[str, int]]:
    return [(source.document_id, source.version) for source in lesson.sources]
