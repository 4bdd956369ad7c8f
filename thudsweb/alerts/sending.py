"""Sending a stored alert to one channel, through Apprise."""

import logging

from apprise import Apprise, AppriseAsset, NotifyFormat
from apprise.conversion import text_to_markdown

from miner.errors import InputError
from thudsweb.alerts import wording
from thudsweb.alerts.models import Alert, Delivery
from thudsweb.connections.models import Connection
from thudsweb.connections.services import channel_for

log = logging.getLogger(__name__)

# The waits double up to the longest, so the tries last about a day.
FIRST_WAIT, LONGEST_WAIT, MOST_TRIES = 15, 3600, 32
_LONGEST_ERROR = 500


def deliver(delivery: Delivery) -> float | None:
    """Returns the seconds until the next try, if there is to be one."""
    if delivery.status != Delivery.Status.WAITING:
        return None
    alert, tries = delivery.alert, delivery.tries + 1
    if delivery.channel not in alert.subscription.channels:
        delivery.renew(status=Delivery.Status.FAILED, error="The channel was taken off this run.")
        return None
    try:
        error = _send(channel_for(alert.subscription.run.owner, delivery.channel), wording.message(alert))
    except InputError as refusal:
        error = str(refusal)
    # Whoever sends a test is waiting for its outcome.
    again = bool(error) and tries < MOST_TRIES and alert.kind != Alert.Kind.TEST
    status = Delivery.Status.WAITING if again else Delivery.Status.FAILED if error else Delivery.Status.SENT
    delivery.renew(status=status, tries=tries, error=error)
    log.info("alert %s to %s: %s. %s", alert.pk, delivery.channel, status, error)
    return min(FIRST_WAIT * 2 ** (tries - 1), LONGEST_WAIT) if again else None


def _send(channel: Connection, message: wording.AlertText) -> str:
    """Returns what went wrong, if anything did."""
    asset = AppriseAsset(app_id="thudsweb", app_desc="thudsweb", image_url_mask="", image_url_logo="")
    if not (service := Apprise.instantiate(channel.reveal(), asset=asset)):
        return "Apprise cannot use this channel's address."
    form, parts = NotifyFormat.TEXT, [*message.paragraphs, message.link]
    if service.resolve_format(form) == NotifyFormat.MARKDOWN:
        # Apprise would escape the link with the rest, and Teams would show it as text.
        form = NotifyFormat.MARKDOWN
        parts = [*map(text_to_markdown, message.paragraphs), f"[Open in thudsweb]({message.link})"]
    result = Apprise(service, asset=asset).notify("\n\n".join(parts), message.title, body_format=form)
    if result:
        return ""
    reasons = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
    return channel.scrub(reasons)[:_LONGEST_ERROR] or "The channel did not take the message."
