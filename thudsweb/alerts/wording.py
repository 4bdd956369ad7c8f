"""An alert as a message. Whatever a name holds, it stays text."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from thudsweb.alerts.models import Alert

MOST_SENTENCES = 6
_TITLE_NAME = 60
# Chat and mail programs make mentions and links out of plain text too, unless a zero-width space breaks them up.
_LIVE = re.compile(r"(?<=[@<])(?=\S)|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d]{2})")


class AlertText(NamedTuple):
    title: str
    paragraphs: list[str]
    link: str


def message(alert: Alert) -> AlertText:
    subscription = alert.subscription
    run, findings = subscription.run, alert.findings
    name = run.name or run.dataset.name
    sentences = [finding["text"] for finding in findings[:MOST_SENTENCES]]
    if more := len(findings) - len(sentences):
        sentences.append(f"The run's alerts page has {more:,} more.")
    path = findings[0]["path"]
    if subscription.share and run.share_token:
        # The dataset's page and the list of alerts are the owner's alone.
        if alert.kind == Alert.Kind.SOURCE:
            path = run.get_absolute_url()
        path += ("&" if "?" in path else "?") + urlencode({"share": run.share_token})
    elif alert.kind == Alert.Kind.SALES and len(findings) > 1:
        path = f"{reverse('alerts:run', args=[run.pk])}#alerts"
    title = ": ".join(filter(None, (_words_only(name), alert.title)))
    return AlertText(title, [_inert(sentence) for sentence in sentences], subscription.site + path)


def _words_only(name: str) -> str:
    """Apprise escapes a body for each service, but not a title."""
    kept = (letter if unicodedata.category(letter)[0] in "LMN" or letter in "'-" else " " for letter in name)
    return " ".join("".join(kept).split())[:_TITLE_NAME]


def _inert(text: str) -> str:
    one_line = "".join(letter if letter.isprintable() else " " for letter in text)
    return _LIVE.sub("\u200b", one_line)
