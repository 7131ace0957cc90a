import io
import secrets

import openpyxl
from playwright.sync_api import expect

from tests.rig.pages import ARTICLE, changing, choose, downloaded, file_of, press
from tests.rig.site import Site

TITLES = "reset my password\n市图书馆周末延长开放时间\nwhere is my parcel\n"


def kind(page, name):
    changing(page, page.get_by_role("radio", name=name).check)


def second_file(page, name, content):
    changing(page, lambda: page.set_input_files("input[name=second]", file_of(name, content)))


def test_the_sheet_the_header_and_the_columns_are_shown_and_can_be_changed(page):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["something else"])
    sheet = book.create_sheet("问答")
    for row in (["as of May", "draft"], ["code", "wording"], ["x", "reset my password"], ["y", "Reset my password"]):
        sheet.append(row)
    book.save(content)
    choose(page, "faq.xlsx", content.getvalue())
    expect(page.locator(".problem")).to_contain_text("choose one of its sheets with “Sheet”")
    changing(page, lambda: page.get_by_label("Sheet").select_option("问答"))
    expect(page.locator(".problem")).to_contain_text("Choose with “Columns to compare”")
    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("Choose with “Columns to compare”")

    changing(page, lambda: page.get_by_label("Header").select_option("2"))
    changing(page, page.get_by_role("checkbox", name="wording").check)
    changing(page, lambda: page.get_by_label("Id column").select_option("code"))
    expect(page.locator("th.used")).to_have_text("wording")
    press(page, "Start")
    expect(page.get_by_role("group", name="x and y")).to_be_visible()

    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("its job has started")
    page.go_back()
    assert page.locator("input[name=file]").evaluate("input => input.files.length") == 0


def test_a_file_is_chosen_again_once_it_is_corrected(page, tmp_path):
    (file := tmp_path / "a.csv").write_text("")
    for problem in ("a.csv has no rows", None):
        page.goto("/")
        page.set_input_files("input[name=file]", file)
        expect(page.locator("h1")).to_have_text("a.csv")
        file.write_text("text\nhello\n")
        press(page, "Start")
        expect(page.get_by_role("alert") if problem else page.locator("#kept")).to_contain_text(problem or "1")


def test_pairs_are_scored_sorted_and_paged_with_their_texts(page):
    rows = [f"order {number} is late,parcel {number + 1} has come" for number in range(30)] + ["早安,早安"]
    choose(page, "pairs.csv", "\n".join(["text_a,text_b", *rows]))
    expect(page.get_by_role("radio", name="Score pairs")).to_be_checked()
    page.get_by_label("Measure").select_option("tfidf_cosine")
    press(page, "Start")
    expect(page.get_by_text("Higher is more alike")).to_be_visible()
    expect(page.locator("article").first).to_contain_text("早安")
    page.get_by_label("Order").select_option("unlike")
    press(page, "Sort")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("article").last).to_contain_text("tfidf_cosine 1.000")


def test_a_search_shows_the_texts_that_it_found(page):
    choose(page, "queries.txt", "my parcel is missing\n")
    kind(page, "Search")
    press(page, "Start")
    expect(page.get_by_role("alert")).to_have_text("Choose a file under “File to search”.")
    second_file(page, "bank.txt", TITLES)
    press(page, "Start")
    expect(page.locator(".hits li").first).to_contain_text("where is my parcel")
    expect(page.locator("header")).to_contain_text("searched in bank.txt")


def test_a_check_against_another_file_names_it(page):
    choose(page, "new.txt", "please reset my password\n")
    page.get_by_text("More options").click()
    second_file(page, "old.txt", TITLES)
    press(page, "Start")
    expect(page.locator("header")).to_contain_text("checked against old.txt (3 rows)")
    expect(page.get_by_role("button", name="Keep this one")).to_have_count(0)


def test_a_leak_is_marked_in_its_source(page):
    passage = "Nobody in the village had expected the river to rise so quickly during that one long night"
    choose(page, "test.txt", f"an item that is nowhere\n{passage}\n")
    kind(page, "Check for leaks")
    second_file(page, "train.txt", f"{ARTICLE} {passage}. And so it ended.\nclean row\n")
    press(page, "Start")
    expect(page.locator("article").first.locator("mark")).to_contain_text(passage)
    expect(page.get_by_text("And so it ended")).to_be_visible()
    assert downloaded(page, "Download cleaned corpus") == ("train-cleaned.txt", "clean row\n")


def test_a_heat_map_reaches_every_column(page):
    choose(page, "many.txt", "\n".join(f"story number {number}" for number in range(45)))
    kind(page, "Score all pairs")
    press(page, "Start")
    expect(page.locator(".heat [scope=col]")).to_have_count(40)
    for link in ("Later columns", "Later rows"):
        page.get_by_role("link", name=link).click()
    expect(page.locator(".heat [scope=col]").last).to_have_text("45")
    expect(page.locator(".heat td.shade-7").last).to_have_text("0.00")


def test_a_collection_is_made_asked_and_edited(page):
    name = f"c{secrets.token_hex(4)}"
    choose(page, "bank.txt", TITLES)
    page.get_by_text("More options").click()
    page.get_by_label("Add to a collection").fill(name)
    changing(page, lambda: page.keyboard.press("Tab"))
    press(page, "Start")
    expect(page.locator("#kept")).to_have_text("3")
    page.get_by_role("link", name="Collections").click()
    page.get_by_role("link", name=name).click()
    page.get_by_role("textbox").fill("please reset my password")
    press(page, "Look up")
    expect(page.locator("#answer mark")).to_have_text("please")
    page.get_by_role("button", name="Remove").first.click()
    expect(page.locator("#answer")).to_contain_text("It is new")


def test_short_texts_get_their_word_flow_and_long_ones_their_passages(page):
    def compare(*texts):
        for box, text in zip(page.get_by_role("textbox").all(), texts, strict=True):
            box.evaluate("(box, text) => box.value = text", text)
        changing(page, lambda: press(page, "Compare"))

    page.get_by_role("link", name="Compare").click()
    compare("the parcel is late", "my parcel is delayed")
    expect(page.locator(".scale")).to_be_visible()
    assert page.locator("path.moves").count()
    compare(
        ARTICLE,
        ARTICLE.replace(
            "Dover met on Monday and agreed to repair the town", "Dover met on Friday and agreed to repair the town"
        ),
    )
    expect(page.locator("mark")).to_have_text(["Monday", "Friday"])
    expect(page.locator(".flow")).to_have_count(0)
    compare("长" * 1_000_001, "short")
    expect(page.get_by_role("alert")).to_contain_text("the limit is 1,000,000")


def test_a_refused_download_and_an_empty_job_are_explained(page, served):
    job = served.client.dedup(["word " * 8000], fast=True).wait()
    page.goto(f"/jobs/{job.id}")
    page.get_by_text("Other downloads").click()
    page.get_by_label("Format").select_option("xlsx")
    press(page, "Download")
    expect(page.get_by_role("alert")).to_contain_text("choose another format")
    page.goto(f"/jobs/{served.client.dedup([]).id}")
    expect(page.locator(".problem")).to_contain_text("The input has no rows")


def test_a_full_page_of_jobs_leads_to_no_empty_one(open_page, tmp_path):
    with Site(tmp_path) as site:
        site.http = site.serve()
        for _ in range(25):
            site.client.dedup([])
        page = open_page(site)
        expect(page.locator("#jobs li")).to_have_count(25)
        expect(page.get_by_role("link", name="Older jobs")).to_have_count(0)
        site.client.dedup([])
        page.get_by_role("link", name="Older jobs").click()
        expect(page.locator("#jobs li")).to_have_count(1)


def test_columns_that_are_left_as_ticked_are_chosen_as_on_the_command_line(page):
    choose(page, "ticked.csv", "title,body\nFlood closes the ring road,Subscribe to read\n")
    press(page, "Start")
    expect(page.locator("header")).to_contain_text("compares “body” and “title”")
