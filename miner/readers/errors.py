"""The ways in which reading stops that a different option would mend. Anything else is a plain `InputError`."""

from typing import Any, Self

from miner.errors import InputError, SettingError
from miner.messages import Message, Option, Wording, as_keyword, worded


class OptionError(SettingError, InputError):
    """A reading option is impossible for this file. `option` names the `ReadOptions` field."""

    @property
    def option(self) -> str:
        return self.field


class Question(InputError):
    """Only the user can say how to go on: set `option` to one of the keys of `choices`, whose values explain them.

    A form shows `text` and the choices. The message also says how to answer.
    """

    def __init__(self, option: str, text: str, choices: dict[Any, str]) -> None:
        super().__init__(option, text, choices)
        self.option = option
        self.text = text
        self.choices = choices

    @property
    def message(self) -> Message:
        if len(self.choices) > 3 or all(choice == label for choice, label in self.choices.items()):
            template, answers = "{text} Set {option} to one of: {answers}.", ", ".join(map(str, [*self.choices][:40]))
            return Message("question", template, Option(self.option), text=self.text, answers=answers)
        explained = [
            Message("answer", "{option} ({label})", Option(self.option, choice), label=label)
            for choice, label in self.choices.items()
        ]
        template = "{text} Correct the file, or set {answers}." if len(explained) == 1 else "{text} Set {answers}."
        return Message("question", template, Option(self.option), text=self.text, answers=explained)

    def to_dict(self, wording: Wording = as_keyword) -> dict[str, Any]:
        choices = [{"value": value, "label": label} for value, label in self.choices.items()]
        return {"option": self.option, "text": worded(self.text, wording), "choices": choices}


class EarlierFilesNeeded(InputError):
    """A lookup table changes what lines that were read before it mean, in a way that only their files can show."""

    @classmethod
    def by(cls, table: str) -> Self:
        text = "{table} is a lookup table for the earlier sales too, so it has to be read together with their files."
        return cls(Message("earlier_files_needed", text, table=table))


def refusal(code: str, template: str, about: Option | None = None, /, **values: Any) -> InputError:
    return InputError(Message(code, template, about, **values))


def unreadable(text: str) -> Question:
    return Question("skip_unreadable", text, {True: "Leave such lines out"})


def shown(value: object) -> str:
    """A value from the file, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
