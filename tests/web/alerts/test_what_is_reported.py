"""One alert for one event, and none for noise or history."""

import os
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from miner.simulate import BASKETS_A_DAY as DAY
from miner.simulate import Event
from thudsweb.alerts import outbox
from thudsweb.alerts.findings import Finding
from thudsweb.alerts.models import Subscription
from thudsweb.connections import services as connections
from thudsweb.runs.models import Run
from thudsweb.sources.models import Source
from thudsweb.streams import services as streams
from thudsweb.streams.models import Stream
from thudsweb.streams.simulated import simulation, source


def items_of(shop, bundle):
    return [shop.catalog.labels[item] for item in shop.bundles[bundle].items]


@pytest.fixture
def live(team, monkeypatch):
    """Starts a run with every kind of alert on a steady simulated stream, which sells a day when it is told to."""
    clock = SimpleNamespace(now=time.time(), time=lambda: clock.now)
    for module in (streams, simulation, source):
        monkeypatch.setattr(module, "time", clock)

    def sell(days):
        for _ in range(days):
            clock.now += 1
            team.work_off(12)

    def start(window, channels, seed=1):
        settings = {"kind": "simulated", "scenario": "steady", "rate": DAY, "seed": seed}
        team.dataset = team.ask("post", "streams", 201, **settings)["id"]
        team.start(batch="1d", window=window)
        sell(3 * window + 2)
        team.subscribe(channels=channels)
        return Stream.objects.get(dataset=team.dataset)

    return SimpleNamespace(start=start, sell=sell)


@pytest.mark.parametrize(
    ("kind", "window", "told"), [("promotion", 4, "rise"), ("promotion", 1, "rise"), ("stock-out", 4, "fall")]
)
def test_an_event_gives_one_alert_from_start_to_end(team, live, hook, mail, kind, window, told):
    stream = live.start(window, ["hook", "mail"])
    event = simulation.trigger(stream, kind, None, 10)
    live.sell(12 + 2 * window)

    [alert], [posted], [letter] = team.alerts, hook.taken, mail.taken
    assert {finding["kind"] for finding in alert["findings"]} == {told}
    assert items_of(simulation.shop(stream), event.bundle)[0] in posted["message"]
    assert letter.get_content().split() == posted["message"].split()
    assert team.client.get(posted["message"].split()[-1]).status_code == 200

    simulation.trigger(stream, kind, None, 10)
    live.sell(window + 1)
    assert len(hook.taken) == 2


@pytest.mark.parametrize("window", [1, 4])
def test_a_steady_shop_gives_fewer_than_one_alert_in_50_windows(team, live, hook, window):
    stream = live.start(window, ["hook"], seed=window)
    team.watch(items_of(simulation.shop(stream), 0), "below", 1)
    first = Run.objects.get(pk=team.run).next_window
    live.sell(102)
    looked_at = Subscription.objects.get().news_first - first
    assert looked_at >= 100 and len(hook.taken) < looked_at / 50


def test_history_sends_nothing_and_many_weeks_send_one_message(team, hook):
    days = [(4, 7), (16, 19), (30, 33)]
    team.open_shop(42, [Event("promotion", 3 + n, first * DAY, stop * DAY) for n, (first, stop) in enumerate(days)])
    team.sell(0, 3)
    team.start(batch="1d", window=2)
    team.sell(3, 10)
    team.subscribe(channels=["hook"])
    team.settle()
    assert not team.alerts

    team.sell(10, 42)
    [alert], [posted] = team.alerts, hook.taken
    assert alert["title"] == "2 rises"
    assert [items_of(team.shop, bundle)[0] in posted["message"] for bundle in (3, 4, 5)] == [False, True, True]
    team.wait()
    assert len(hook.taken) == 1


def test_a_new_bundle_is_listed_without_a_channel_and_under_both_tabs(team):
    def day(number, together):
        baskets = [("tea", "jam") if together and n < 60 else (f"a{n % 10}", f"b{n // 10 % 10}") for n in range(300)]
        lines = [f"{number}-{n},2025-03-{number:02},{item},1,2" for n, items in enumerate(baskets) for item in items]
        return "\n".join(["order,date,item,quantity,price", *lines]).encode()

    for number in (1, 2):
        team.upload(day(number, False))
    team.start(batch="1d", window=1)
    team.subscribe(changes=False)
    for number in (3, 4, 5, 6):
        team.upload(day(number, number > 3))
    [alert] = team.alerts
    assert alert["findings"][0]["text"].startswith("jam + tea are newly confirmed as bought together in 4 Mar 2025")
    assert alert["deliveries"] == []
    team.run = Run.objects.get(primary=team.run).pk
    assert team.alerts == [alert]


def test_a_watched_bundle_is_reported_at_each_crossing(team, hook):
    def sell(day, price):
        team.upload(
            f"order,date,item,quantity,price\n{day},2025-03-{day:02},tea,1,{price}\n{day},2025-03-{day:02},jam,1,1".encode()
        )

    sell(1, 5)
    team.start(batch="1d", window=1)
    team.settle()
    assert not team.watch(["tea", "jam"], "above", 10)["crossed"]
    assert team.watch(["tea", "jam"], "below", 8)["crossed"]
    assert team.watch(["cake"], "above", 10, 422)["detail"].endswith("no item 'cake'")
    assert not team.subscribe(channels=["hook"])["changes"]
    for day, price in enumerate([6, 9, 12, 13, 3, 20], 2):
        sell(day, price)
    assert [posted["message"].split(", from")[0] for posted in hook.taken] == [
        "jam + tea went above 10.00: its revenue in 4 Mar 2025 is 13",
        "jam + tea went below 8.00: its revenue in 6 Mar 2025 is 4",
        "jam + tea went above 10.00: its revenue in 7 Mar 2025 is 21",
    ]


def test_a_source_is_reported_when_it_fails_recovers_and_goes_quiet(team, hook, tmp_path, monkeypatch):
    (folder := tmp_path / "exports").mkdir()
    (folder / "1.csv").write_text("order,date,item,quantity,price\n1,2025-03-01,tea,1,2\n1,2025-03-01,jam,1,3\n")
    real = timezone.now
    os.utime(folder / "1.csv", (0, 0))
    connections.add("exports", str(folder))
    team.dataset = team.ask("post", "sources", 201, connection="exports", pattern="*.csv")["id"]
    team.settle()
    team.start(batch="1d", window=1)
    team.subscribe(channels=["hook"], digest=False)

    def pull():
        team.ask("post", f"sources/{team.dataset}/pull", 202)
        team.settle()
        team.wait()
        return [posted["title"].partition(": ")[2] for posted in hook.taken]

    folder.rename(tmp_path / "moved")
    assert pull() == []
    Source.objects.update(failing_since=real() - timedelta(minutes=1))
    assert pull() == pull() == ["The source is failing"]
    (tmp_path / "moved").rename(folder)
    assert pull()[1:] == ["Data is arriving again"]
    monkeypatch.setattr(timezone, "now", lambda: real() + timedelta(days=4))
    assert pull()[2:] == pull()[2:] == ["No new data"]


def test_a_pushed_stream_is_reported_once_when_it_goes_quiet(team, hook):
    team.dataset = team.ask("post", "streams", 201, kind="pushed")["id"]
    team.start(batch=10, window=1)
    team.subscribe(channels=["hook"], quiet_after="1h")
    for silent, expected in ((3500, 0), (3700, 1), (9000, 1)):
        Stream.objects.update(last_arrival=time.time() - silent)
        team.wait()
        assert len(hook.taken) == expected
    assert hook.taken[0]["message"].startswith("Nothing new has come from the stream since")


def test_missed_weeks_give_one_digest(team, mail):
    team.open_shop(3)
    team.sell(0, 3)
    team.start(batch="1d", window=2)
    team.subscribe(channels=["mail"])
    team.settle()
    assert not mail.taken
    Subscription.objects.update(digest_due=timezone.now() - timedelta(weeks=3))
    team.wait()
    team.wait()
    [letter] = mail.taken
    assert letter["Subject"].endswith("Weekly digest")
    assert "had 2,000 baskets" in letter.get_content() and "No. 3 in Bought together" in letter.get_content()
    assert Subscription.objects.get().digest_due.weekday() == 0


def test_past_the_hourly_limit_findings_gather_in_one_later_message(team, hook):
    team.upload(b"order,item,quantity,price\n1,tea,1,2\n")
    team.start(batch=1, window=1)
    team.subscribe(channels=["hook"])
    for number in range(outbox.MOST_AN_HOUR + 3):
        outbox.add_sales(Subscription.objects.get(), [Finding("rise", f"Rise {number}.", "/")])
    team.settle()
    assert len(hook.taken) == outbox.MOST_AN_HOUR
    team.wait()
    assert [posted["title"].partition(": ")[2] for posted in hook.taken[outbox.MOST_AN_HOUR :]] == ["3 rises"]
