import json
import secrets

from playwright.sync_api import expect

from tests.rig import samples
from tests.rig.pages import ARTICLE, CORRECTION, MARKUP, choose, downloaded, press
from tests.rig.site import Site

ROWS = [
    {"id": f"a{MARKUP}", "text": f"市图书馆周末延长开放时间{MARKUP}"},
    {"id": "b", "text": f"市图书馆周末延长开放时间啦{MARKUP}"},
    {"id": "c", "text": "新款电动汽车续航达到700公里"},
    {"id": "d", "text": "新款电动汽车续航达到500公里"},
    {"id": "e", "text": "早安"},
    {"id": "f", "text": "早安"},
]


def opened(page, site, texts, **options):
    job = site.client.dedup(texts, **options).wait()
    page.goto(f"/jobs/{job.id}")
    return job


def near_pairs(count):
    return [
        text for number in range(count) for text in (f"cancel my order {number}", f"please cancel my order {number}")
    ]


def test_a_reviewer_uploads_decides_recuts_downloads_and_deletes_and_markup_stays_text(open_page, either):
    page, name = open_page(either), f"<img src=x>新闻{secrets.token_hex(3)}.json"
    choose(page, name, json.dumps(ROWS))
    press(page, "Start")
    expect(page.locator("#kept")).to_have_text("4")
    doubtful, certain = page.locator("article").all()
    expect(doubtful).to_contain_text(f"a{MARKUP}")
    expect(doubtful.locator("mark")).to_have_text("啦")

    certain.get_by_role("button", name="Not a duplicate").click()
    expect(certain).to_contain_text("Not a duplicate: both stay")
    expect(page.locator("#kept, #identical, #near")).to_have_text(["5", "0", "1"])
    as_it_was = doubtful.inner_text()
    doubtful.get_by_role("button", name="Keep this one").click()
    doubtful.get_by_role("button", name="Undo").click()
    expect(doubtful).to_have_text(as_it_was, use_inner_text=True)
    doubtful.get_by_role("button", name="Keep this one").click()
    expect(doubtful).to_contain_text("Swapped")

    page.get_by_role("link", name="Spared pairs").click()
    expect(page.locator("article")).to_contain_text("different numbers: 700公里 / 500公里")
    press(page, "Merge, keep the first")
    expect(page.locator("#kept, #spared")).to_have_text(["4", "0"])
    page.get_by_role("link", name="Explain").click()
    expect(page.locator(".flow text", has_text="续航").first).to_be_visible()
    press(page, "← Back to the review")
    expect(page.locator("article")).to_contain_text("Merged")

    page.get_by_role("link", name="Cut again").click()
    press(page, "Cut at 0.0")
    expect(page.locator("h1")).to_have_text(f"{name} (threshold 0.0)")
    file, content = downloaded(page, "Download cleaned file")
    assert (file, json.loads(content)) == (f"_img src_x_{name[11:-5]}-cleaned.json", [ROWS[n] for n in (1, 2, 4, 5)])
    page.get_by_role("link", name="the earlier job").click()
    expect(page.locator("h1")).to_have_text(name)
    page.get_by_role("link", name="Decisions").click()
    expect(page.locator("article")).to_have_count(3)
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator("#kept")).to_have_text("5")
    assert page.locator("img").count() == 0

    address = page.url
    page.goto("/")
    press(page, f"Delete {name}")
    expect(page.get_by_role("link", name=name)).to_have_count(1)
    page.goto(address)
    expect(page.get_by_role("alert")).to_contain_text("There is no job")


def test_one_key_decides_and_the_review_resumes_where_it_stopped(page, served):
    job = opened(page, served, near_pairs(30), fast=True)
    pairs = page.locator(".pair")
    for number, key in enumerate("ynsy"):
        expect(pairs.nth(number)).to_be_focused()
        page.keyboard.press(key)
    expect(pairs.nth(4)).to_be_focused()
    page.keyboard.press("u")
    expect(pairs.nth(3)).to_be_focused()
    expect(page.locator("#reviewed")).to_have_text("3 of 30 rows reviewed")
    assert [each.action for each in job.decisions()] == ["keep_instead", "not_a_duplicate", "is_a_duplicate"]
    fourth = pairs.nth(3).get_attribute("id")
    page.keyboard.press("j")
    expect(pairs.nth(4)).to_be_focused()

    page.goto(f"/jobs/{job.id}")
    expect(pairs.first).to_have_id(fourth)
    pairs.last.focus()
    page.keyboard.press("y")
    expect(page.get_by_role("link", name="Next")).to_be_focused()
    page.keyboard.press("Enter")
    expect(pairs).to_have_count(2)
    page.get_by_role("link", name="Previous").click()
    expect(pairs.first).to_have_id(fourth)


def test_a_slow_double_click_decides_on_one_row(page, served):
    job = opened(page, served, near_pairs(3), fast=True)
    page.get_by_role("button", name="Keep this one").first.hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator(".decided")).to_have_count(1)
        page.get_by_role("button", name="Undo").hover()
    page.get_by_role("button", name="This is right").first.click()
    expect(page.locator(".decided")).to_have_count(2)
    assert len(job.decisions()) == 2


def test_long_texts_show_their_last_difference_and_fold_the_rest(page, served):
    opened(page, served, [ARTICLE, f"{ARTICLE} {CORRECTION}", "2 + 2 = 4 ✅", "2 + 2 = 4 ❌"], fast=True)
    expect(page.locator("mark")).to_have_text(CORRECTION)
    expect(page.get_by_text("Harlow")).to_be_hidden()
    page.get_by_text("56 passages the same in both").click()
    expect(page.get_by_text("Harlow")).to_be_visible()
    page.get_by_role("link", name="Spared pairs").click()
    expect(page.locator("mark")).to_have_text(["✅", "❌"])


def test_a_search_finds_any_row_and_leads_to_the_last_of_its_cluster(page, served):
    opened(page, served, ["請問圖書館\n幾點開門", *["thanks, received"] * 60, "THANKS,  received"], fast=True)
    for search, found in (
        (f'%">{MARKUP}', "No row has these words"),
        ("图书馆 几点", "no duplicates"),
        ("62", "dropped for 2"),
    ):
        page.get_by_role("searchbox").fill(search)
        press(page, "Search")
        expect(page.get_by_text(found)).to_be_visible()
    page.get_by_role("link", name="dropped for 2").click()
    expect(page.locator("#pair-62")).to_be_visible()
    page.get_by_role("link", name="Duplicates").click()
    page.get_by_role("link", name="All 60 dropped rows").click()
    for _ in range(2):
        page.get_by_role("link", name="Next").click()
    expect(page.locator(".pair")).to_have_count(10)

    page.get_by_role("link", name="Duplicates").click()
    page.get_by_label("Relation").select_option("same")
    press(page, "Filter")
    expect(page.get_by_text("No duplicate fits")).to_be_visible()


def test_progress_is_shown_and_a_job_is_cancelled_and_tried_again(open_page, postgres, redis, tmp_path):
    with Site(tmp_path, postgres.new_database(), redis.url) as site:
        site.http = site.serve()
        page = open_page(site)
        choose(page, "titles.txt", "\n".join(samples.titles(200)))
        page.get_by_label("Quick check").check()
        press(page, "Start")
        expect(page.locator("#percent")).to_have_text("0%")
        expect(page.locator("#stage")).to_contain_text("Waiting for a worker")
        press(page, "Cancel")
        press(page, "Try again")
        listing = page.context.new_page()
        listing.goto("/")
        expect(listing.locator("#jobs .tag")).to_have_text("queued")
        site.worker()
        expect(listing.locator("#jobs .tag")).to_have_text("done")
        name, content = downloaded(page, "Download cleaned file")
        assert (name, len(content.splitlines())) == ("titles-cleaned.txt", int(page.locator("#kept").inner_text()))

        site.processes[0].kill()
        page.get_by_role("button", name="This is right").first.click()
        expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
