"""What the tools give back: a text for the model, and the same facts, typed, for the host."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from _surefile import native

from .types import ChangedFile, Content, Picture


class Reply:
    """The result of a call: a `Reading`, a `Change` or a `Refusal`. It prints as its `text`."""

    text: str
    """For the model. Its numbered lines now count as seen, so pass it on whole."""

    @property
    def is_error(self) -> bool:
        """Whether the call was refused."""
        return self.code is not None

    @property
    def code(self) -> str | None:
        """The kind of refusal, if this is one."""
        return None

    @property
    def pictures(self) -> Sequence[Picture]:
        """The pictures that go with the text, which numbers them from 1."""
        return []

    @property
    def warnings(self) -> Sequence[str]:
        """Trouble that did not stop the call. The text has it too, as far as it fits."""
        return []

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        shown = self.text if len(self.text) <= 200 else self.text[:200] + "…"
        return f"<surefile.{type(self).__name__} {shown!r}>"


class Reading(Reply):
    """The result of a read or a search."""

    def __init__(self, text: str, facts: native.Reading) -> None:
        self.text, self._facts = text, facts

    @property
    def path(self) -> Path:
        """Absolute, with every link resolved."""
        return self._facts.path()

    @cached_property
    def content(self) -> Content | None:
        """What was found, or None if a dialect's reply is only its text."""
        return self._facts.content()

    @cached_property
    def pictures(self) -> Sequence[Picture]:
        return self._facts.pictures()

    @property
    def warnings(self) -> Sequence[str]:
        return self._facts.warnings()


class Change(Reply):
    """The result of a change, or of a dry run."""

    def __init__(self, text: str, facts: native.Change) -> None:
        self.text, self._facts = text, facts

    @cached_property
    def files(self) -> Sequence[ChangedFile]:
        """What happened to each file. The lines are compared only when this is first used."""
        return self._facts.files()

    @property
    def is_dry_run(self) -> bool:
        """Whether this only tells what would change."""
        return self._facts.is_dry_run()

    @property
    def warnings(self) -> Sequence[str]:
        return self._facts.warnings()


class Refusal(Reply, Exception):
    """Why a call was not carried out, and what to do next. It has changed nothing."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(code, text)
        self._code, self.text = code, text

    @property
    def code(self) -> str:
        """Such as "not_read" or "stale". Later releases add to these."""
        return self._code


Success = TypeVar("Success", Reading, Change)


def expect(kind: type[Success], reply: Reply) -> Success:
    """The reply of a typed method, which raises a refusal."""
    if isinstance(reply, Refusal):
        raise reply
    assert isinstance(reply, kind)
    return reply
