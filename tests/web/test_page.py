import json

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = '<img src=x onerror="document.title=1">'
ROWS = [
    {"id": f"a{MARKUP}", "text": f"市图书馆周末延长开放时间{MARKUP}"},
    {"id": "b", "text": f"市图书馆周末延长开放时间啦{MARKUP}"},
    {"id": "c", "text": "新款电动汽车续航达到700公里"},
    {"id": "d", "text": "新款电动汽车续航达到500公里"},
    {"id": "e", "text": "早安"},
    {"id": "f", "text": "早安"},
]


@pytest.fixture
def page(need, http):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need("chromium"), args=["--disable-background-networking"])
        context = browser.new_context(base_url=str(http.base_url))
        requested, errors = [], []
        context.on("request", lambda request: requested.append(request.url))
        context.on("weberror", lambda error: errors.append(error.error))
        expect.set_options(timeout=30_000)
        yield context.new_page()
        browser.close()
    assert all(url.startswith(str(http.base_url)) for url in requested)
    assert not errors


def upload(page, name, content):
    page.goto("/")
    page.set_input_files("input[type=file]", {"name": name, "mimeType": "text/plain", "buffer": content.encode()})
    page.get_by_role("button", name="Start").click()


def test_a_reviewer_uploads_decides_and_downloads_and_markup_stays_text(page):
    upload(page, "<img src=x>.json", json.dumps(ROWS))
    expect(page.locator("#kept")).to_have_text("4")
    expect(page.locator("h1")).to_have_text("<img src=x>.json")
    doubtful, certain = page.locator("article").all()
    expect(doubtful).to_contain_text(f"a{MARKUP}")
    expect(doubtful.locator("mark")).to_have_text("啦")
    assert page.locator("img").count() == 0

    with page.expect_popup() as opened:
        doubtful.get_by_role("button", name="Word flow").click()
    expect(opened.value.locator(".flow text", has_text="图书馆").first).to_be_visible()
    assert opened.value.locator("path.moves").count() > opened.value.locator("img").count() == 0

    certain.get_by_role("button", name="Not a duplicate").click()
    expect(page.locator("#kept")).to_have_text("5")
    doubtful.get_by_role("button", name="Keep this one").click()
    expect(doubtful).to_contain_text("another row was kept")
    page.select_option("select[name=format]", "jsonl")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download cleaned file").click()
    assert list(map(json.loads, download.value.path().read_text().splitlines())) == ROWS[1:]

    page.get_by_role("link", name="Spared pairs").click()
    expect(page.locator("article")).to_contain_text("different numbers: 700公里 / 500公里")
    page.get_by_role("searchbox").fill(f'%">{MARKUP}')
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("Nothing found")).to_be_visible()

    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("g.bar").first.click()
    expect(page.locator("g.bar")).to_have_count(1)
    page.goto("/")
    expect(page.get_by_role("link", name="<img src=x>.json")).to_have_count(2)


def test_a_refused_file_shows_its_cause(page):
    upload(page, "a.csv", "x,y\n1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("found no column 'text'")
