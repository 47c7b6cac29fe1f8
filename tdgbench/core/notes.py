"""What a command tells the user about their table."""

from collections.abc import Iterable
from dataclasses import dataclass

from tdgbench.console import say, warn


@dataclass(frozen=True)
class Note:
    """A sentence for the user, with a code by which a program can tell its kind."""

    code: str  #: such as "dropped-rows"
    text: str

    def __str__(self) -> str:
        return self.text


def announce(notes: Iterable[Note], warnings: Iterable[Note]) -> None:
    """Print the notes, and then the warnings."""
    for note in notes:
        say(note.text)
    for warning in warnings:
        warn(warning.text)
