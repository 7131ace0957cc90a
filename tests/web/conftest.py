import pytest
from playwright.sync_api import expect, sync_playwright

from tests.rig.site import Site


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("served")) as site:
        site.http = site.serve()
        yield site


@pytest.fixture(scope="session")
def served_by_workers(queued):
    """On PostgreSQL, with a Celery worker."""
    queued.http = queued.serve()
    return queued


@pytest.fixture(params=["served", "served_by_workers"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def http(served):
    return served.http


@pytest.fixture(scope="module")
def browser(need):
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        browser = playwright.chromium.launch(executable_path=need("chromium"), args=["--disable-background-networking"])
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    """Opens a site's start page. No page may ask another host, break the content policy or raise."""
    contexts, faults = [], []

    def open_page(site, **options):
        address = str(site.http.base_url)
        contexts.append(context := browser.new_context(base_url=address, **options))
        context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("dialog", lambda dialog: dialog.accept())
        page = context.new_page()
        page.goto("/")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(open_page, served):
    return open_page(served)
