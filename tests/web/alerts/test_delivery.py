"""Messages reach real servers once, names in them stay text, and a channel's secrets stay out of sight."""

import json
import logging

import pytest
from apprise.plugins.slack import NotifySlack
from markdown import markdown

from tests.receivers import http_receiver
from thudsweb.alerts import outbox, sending
from thudsweb.alerts.findings import Finding
from thudsweb.alerts.models import Delivery, Subscription
from thudsweb.connections import services as connections
from thudsweb.runs.models import Run
from thudsweb.server.redaction import RedactingFormatter

NAME = "<b>Tea</b> & *jam* [more](http://shop.example) <!channel> <at>ann</at> @everyone\r\nBcc: ann@example.com"


@pytest.fixture(autouse=True)
def run(team):
    team.upload(b"order,item,quantity,price\n1,tea,1,2\n")
    team.start(batch=1, window=1, name=NAME.partition("\r")[0])
    team.settle()


def report(team, *channels, text="Tea rose."):
    team.subscribe(channels=channels)
    outbox.add_sales(Subscription.objects.get(), [Finding("rise", text, f"/runs/{team.run}?window=0")])
    team.settle()


def test_a_failed_send_is_retried_until_it_arrives_and_other_channels_get_it_once(team, hook, mail, caplog):
    caplog.set_level(logging.INFO)
    hook.status = 503
    report(team, "hook", "mail")
    team.wait()
    failing, sent = team.alerts[0]["deliveries"]
    assert (failing["status"], failing["tries"], sent["status"]) == ("waiting", 2, "sent")
    assert "503" in failing["error"]
    page = team.client.get(f"/runs/{team.run}/alerts").text
    assert "Trying hook again" in page
    assert hook.token not in page + json.dumps(team.alerts) + "".join(map(RedactingFormatter().format, caplog.records))

    hook.status = 200
    team.wait()
    for delivery in Delivery.objects.all():
        delivery.wake()
    team.wait()
    assert (len(hook.taken), len(mail.taken)) == (1, 1)


def test_tries_end_and_a_test_has_only_one(team, hook, monkeypatch):
    monkeypatch.setattr(sending, "MOST_TRIES", 2)
    hook.status = 500
    report(team, "hook")
    team.send_test()
    team.wait()
    team.wait()
    outcomes = [(each["status"], each["tries"]) for alert in team.alerts for each in alert["deliveries"]]
    assert outcomes == [("failed", 1), ("failed", 2)]


def test_only_a_granted_channel_is_used(team, hook):
    refusal = team.subscribe(422, channels=[f"json://{hook.host}/{hook.token}"])["detail"]
    assert "no alert channel" in refusal and hook.token not in refusal
    team.subscribe(channels=["hook"])
    connections.saved("hook").delete()
    team.send_test()
    assert not hook.taken and "no alert channel" in team.alerts[0]["deliveries"][0]["error"]


def test_links_use_the_public_address_and_the_share_token_only_if_asked(team, hook, settings):
    team.subscribe(channels=["hook"])
    team.ask("post", f"runs/{team.run}/share")
    team.send_test()
    settings.THUDS_PUBLIC_URL = "https://thuds.example.com"
    team.subscribe(share=True)
    team.send_test()
    run = Run.objects.get(pk=team.run)
    links = [posted["message"].split()[-1] for posted in hook.taken]
    assert links == [f"http://localhost{run.get_absolute_url()}", f"https://thuds.example.com{run.share_url}"]


def test_names_stay_text_in_mail_and_on_the_page(team, mail):
    connections.add("html", f"{mail.address}&format=html", is_channel=True)
    report(team, "html", "mail", text=NAME)
    html, plain = mail.taken
    assert "&lt;" in html.get_body(["html"]).get_content() and "b>Tea" not in html.get_body(["html"]).get_content()
    assert plain.get_content_type() == "text/plain"
    assert plain.get_content().replace("\u200b", "").startswith(NAME.replace("\r\n", "  "))
    assert not plain["Bcc"] and plain["Subject"].startswith("b Tea b jam")
    assert "<b>Tea" not in team.client.get(f"/runs/{team.run}/alerts").text + team.client.get("/alerts/").text


@pytest.mark.parametrize("options", ["", "?format=markdown", "?blocks=yes"])
def test_names_stay_text_in_slack(team, monkeypatch, options):
    with http_receiver() as slack:
        monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{slack.host}")
        connections.add("slack", f"slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ{options}", is_channel=True)
        report(team, "slack", text=NAME)
    posted = json.dumps(slack.taken)
    assert "Tea" in posted and f"http://localhost/runs/{team.run}" in posted
    assert not [live for live in ("<!", "<b>", "@everyone", "http://shop", "shop.example") if live in posted]


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
def test_names_stay_text_in_teams(team):
    with http_receiver(tls=True) as teams:
        connections.add("teams", f"workflow://{teams.host}/0123456789/signature?verify=no", is_channel=True)
        report(team, "teams", text=NAME)
    [posted] = teams.taken
    card = posted["attachments"][0]["content"]
    shown = markdown("\n\n".join(block["text"] for block in card["body"]))
    assert "entities" not in card["msteams"] and "<em>" not in shown and "<b>" not in shown
    assert shown.count("<a ") == 1 and f'<a href="http://localhost/runs/{team.run}?window=0">' in shown
