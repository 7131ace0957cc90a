"""Every page, wide and on a phone: axe finds nothing, nothing sticks out, and a finger can hit each button."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.rig import samples
from tests.rig.pages import ARTICLE, CORRECTION, changing, press

TEXTS = [*samples.titles(60), ARTICLE, f"{ARTICLE} {CORRECTION}"]
SMALLEST = """Math.min(44, ...[...document.querySelectorAll("button, .button, select")]
    .map((each) => each.getBoundingClientRect().height).filter(Boolean))"""


@pytest.fixture(scope="module")
def addresses(served):
    client, pairs = served.client, [TEXTS[:2], TEXTS[-2:]]
    dedup, cancelled = client.dedup(TEXTS, fast=True, collection="every-page").wait(), client.dedup(TEXTS)
    cancelled.cancel()
    cluster = dedup.clusters()[0]
    dedup.not_a_duplicate(cluster.duplicates[0].row)
    others = [client.score(pairs), client.align(pairs), client.search(TEXTS[:3], TEXTS), client.matrix(TEXTS[:12])]
    others += [client.leaks([ARTICLE[300:600], "早安"], TEXTS), client.dedup([])]
    views = [
        "clusters",
        f"clusters/{cluster.cluster}",
        "spared",
        "rows",
        "decisions",
        "recut",
        "pairs/1/2",
        "pairs/61/62",
    ]
    upload = served.http.post("/start", files={"file": ("a_long_name_" * 5 + ".csv", "id,text\n1,早安\n")})
    return [
        *("/", "/compare", "/collections", "/collections/every-page", "/jobs/none", upload.headers["Location"]),
        *(f"/jobs/{dedup.id}/{view}" for view in views),
        *(f"/jobs/{job.id}" for job in (cancelled, *(job.wait() for job in others))),
    ]


@pytest.mark.parametrize("width", [1280, 360])
def test_every_page_is_accessible(open_page, served, addresses, width):
    page, faults = open_page(served, viewport={"width": width, "height": 800}), []
    for address in addresses:
        page.goto(address)
        if address.endswith("every-page"):
            page.get_by_role("textbox").fill(TEXTS[0])
            changing(page, lambda: press(page, "Look up"))
        page.evaluate("document.querySelectorAll('details:not(.menu)').forEach((each) => each.open = true)")
        found = Axe().run(page).response["violations"]
        faults += [(address, each["id"], each["nodes"][0]["html"][:150]) for each in found]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append((address, "wider than the screen"))
        if width < 700 and page.evaluate(SMALLEST) < 44:
            faults.append((address, "a small button"))
    assert faults == []


def test_the_check_finds_a_field_without_a_label(page):
    page.evaluate("document.querySelector('main').append(document.createElement('input'))")
    assert [each["id"] for each in Axe().run(page).response["violations"]] == ["label"]
