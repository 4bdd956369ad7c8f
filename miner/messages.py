"""Notes and error messages as data, so that each interface can name an option in its own way."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self


class Option(NamedTuple):
    """A field of `Query` or `ReadOptions` that a message mentions, perhaps with a value to give it."""

    name: str
    value: str | bool | None = None


# How an interface names an option: as a keyword, a command-line flag or a control of a page.
Wording = Callable[[Option], str]


def as_keyword(option: Option) -> str:
    return f"`{option.name}`" if option.value is None else f"{option.name}={option.value!r}"


class Message(str):
    """A sentence in Python's wording, with the `code`, `option` and `values` that it was made of.

    The template is for `str.format`. Text from a file goes in `values`, never in the template.

    >>> note = Message("returns", "{count} returns are kept. Set {option}.", Option("returns", "drop"), count=3)
    >>> note, note.code, note.option, note.values
    ("3 returns are kept. Set returns='drop'.", 'returns', 'returns', {'count': 3})
    >>> worded(note, lambda option: f"--{option.name} {option.value}")
    '3 returns are kept. Set --returns drop.'
    """

    code: str
    template: str
    about: Option | None
    values: dict[str, Any]

    def __new__(cls, code: str, template: str, about: Option | None = None, /, **values: Any) -> Self:
        self = super().__new__(cls, _filled(template, about, values, as_keyword))
        self.code, self.template, self.about, self.values = code, template, about, values
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, **self.values), (self.code, self.template, self.about)

    @property
    def option(self) -> str | None:
        return self.about.name if self.about else None


def worded(message: str, wording: Wording) -> str:
    """The message as one interface says it. Plain text mentions no option, and stays as it is."""
    return (
        _filled(message.template, message.about, message.values, wording) if isinstance(message, Message) else message
    )


def _filled(template: str, about: Option | None, values: dict[str, Any], wording: Wording) -> str:
    def said(value: Any) -> Any:
        if isinstance(value, list):
            return " or ".join(map(said, value))
        return wording(value) if isinstance(value, Option) else worded(value, wording)

    return template.format_map({name: said(value) for name, value in {"option": about, **values}.items()})
