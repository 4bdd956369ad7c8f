import html
import re

from django.contrib.auth.models import User

from thudsweb.runs import services
from thudsweb.runs.models import Run

PAGES = ["/runs/{}/bundle?item=007", "/runs/{}/compare?", "/runs/{}/engines?", "/runs/{}/structure?"]
PAGES += ["/runs/{}/item?item=007", "/runs/{}/offers?"]
OTHERS = [f"/runs/{{}}/export.{kind}?" for kind in ("csv", "jsonl", "html")]
OTHERS += ["/runs/{}/structure/picture?", "/api/runs/{}/bundle?item=007", "/api/runs/{}/engines?"]
OTHERS += [
    f"/runs/{{}}/{path}" for path in ("offers.csv?", "offers/list?", "item/offers?item=007", "bundle/chance?rank=1")
]
OTHERS += [f"/api/runs/{{}}/windows/3/{topic}?" for topic in ("track", "chance", "largest-order", "remedies")]
OTHERS += ["/api/runs/{}/offers?"]


def statuses(client, run, token=""):
    return {client.get(f"{path.format(run.pk)}&share={token}").status_code for path in PAGES + OTHERS}


def test_only_the_owner_and_the_share_link_can_read(local_client, stranger, mined):
    run = mined()
    assert (statuses(local_client, run), statuses(stranger, run)) == ({200}, {404})
    services.share(run)
    token = run.share_token
    assert (statuses(stranger, run, token), statuses(stranger, run, "wrong")) == ({200}, {404})
    services.unshare(run)
    assert statuses(stranger, run, token) == {404}


def test_a_shared_page_links_only_to_pages_that_the_visitor_can_open(stranger, mined):
    run = mined()
    services.share(run)
    for path in PAGES:
        address = path.format(run.pk)
        main = stranger.get(f"{address}&share={run.share_token}").text.partition("<main")[2]
        assert 'method="post"' not in main
        for link in map(html.unescape, re.findall(r'<a [^>]*href="([^"#]+)', main)):
            assert stranger.get(link if link[0] == "/" else address.partition("?")[0] + link).status_code == 200, link


def test_a_share_link_starts_nothing_and_opens_no_other_run(stranger, mined):
    run, private = mined(), mined()
    services.share(run)
    stranger.force_login(User.objects.create_user("visitor"))
    share = f"share={run.share_token}"
    for action in ("exclude", "remedy", "engines/start", "engines/clear"):
        assert stranger.post(f"/runs/{run.pk}/{action}?{share}", {"item": "007", "variant": "thuds"}).status_code == 404
    assert Run.objects.count() == 2
    assert stranger.get(f"/runs/{run.pk}/compare?{share}&other={private.pk}").status_code == 404
    assert str(private.pk) not in stranger.get(f"/runs/{run.pk}/compare?{share}").text


def test_a_run_with_no_window_yet_says_so(local_client, mined, download):
    done = mined()
    run = services.start(done.owner, done.dataset, done.query)
    for path in ("bundle?item=007", "structure"):
        assert "has not mined a window yet" in local_client.get(f"/runs/{run.pk}/{path}").text
    assert b"No window has been mined" in b"".join(download(f"/runs/{run.pk}/export.html"))
    assert local_client.get(f"/api/runs/{run.pk}/engines").json()["live"]
