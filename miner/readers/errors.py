"""The ways in which reading stops that a different option would mend. Anything else is a plain `InputError`."""

from typing import Any

from miner.errors import InputError


class OptionError(InputError):
    """A reading option is impossible for this file. `option` names the `ReadOptions` field."""

    def __init__(self, option: str, reason: str) -> None:
        super().__init__(option, reason)
        self.option = option
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.option}: {self.reason}"


class Question(InputError):
    """Only the user can say how to go on: set `option` to one of the keys of `choices`, whose values explain them.

    A form shows `text` and the choices. The message also names the command-line option.
    """

    def __init__(self, option: str, text: str, choices: dict[Any, str]) -> None:
        super().__init__(option, text, choices)
        self.option = option
        self.text = text
        self.choices = choices

    def __str__(self) -> str:
        flag = "--" + self.option.replace("_", "-")
        if list(self.choices) == [True]:
            return f"{self.text} Correct the file, or give {flag} to leave such lines out."
        if len(self.choices) > 3 or all(choice == label for choice, label in self.choices.items()):
            return f"{self.text} Give {flag} with one of: {', '.join(list(self.choices)[:40])}."
        answers = (f"{flag} {choice!r} ({label})" for choice, label in self.choices.items())
        return f"{self.text} Give {' or '.join(answers)}."

    def to_dict(self) -> dict[str, Any]:
        choices = [{"value": value, "label": label} for value, label in self.choices.items()]
        return {"option": self.option, "text": self.text, "choices": choices}


def unreadable(text: str) -> Question:
    return Question("skip_unreadable", text, {True: "Leave such lines out"})


def shown(value: object) -> str:
    """A value from the file, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
