"""What a job tells the user along the way."""

from typing import Literal, Self

Topic = Literal[
    "",
    "leakage", "skipped", "silent", "absent", "padding", "under-target", "overshoot", "self-mixed",
    "empty-bands", "left-out", "alike-classes", "one-class", "moved", "copies", "mixed-channels", "raised",
]  # fmt: skip


class Notice(str):
    """A message with a topic, so that a program can tell messages apart whatever names they quote."""

    topic: Topic

    def __new__(cls, text: str, topic: Topic = "") -> Self:
        notice = super().__new__(cls, text)
        notice.topic = topic
        return notice


def topic_of(text: str) -> Topic:
    return text.topic if isinstance(text, Notice) else ""
