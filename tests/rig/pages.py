"""What a user does on the pages."""

from playwright.sync_api import expect

MARKUP = '<img src=x onerror="document.title=1">'
ARTICLE = " ".join(
    f"The council of {town} met on Monday and agreed to repair the {thing} before the winter begins."
    for town in ("Ashford", "Bexley", "Croydon", "Dover", "Epsom", "Fareham", "Gosport", "Harlow")
    for thing in (
        "old bridge",
        "town hall",
        "public library",
        "market square",
        "ring road",
        "swimming pool",
        "harbour wall",
    )
)
CORRECTION = "Correction: an earlier version gave the wrong day."


def file_of(name, content):
    return {
        "name": name,
        "mimeType": "text/plain",
        "buffer": content if isinstance(content, bytes) else content.encode(),
    }


def choose(page, name, content):
    page.goto("/")
    page.set_input_files("input[name=file]", file_of(name, content))
    expect(page.locator("h1")).to_have_text(name)


def changing(page, change):
    """Returns once the form has been rendered anew."""
    page.locator("main").evaluate("main => main.dataset.old = 1")
    change()
    expect(page.locator("main[data-old]")).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.suggested_filename, download.value.path().read_text()
