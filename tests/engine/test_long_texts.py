import pytest

from tests.rig.samples import ARTICLE, BODY, SENTENCES

NOTICE = (
    "This material belongs to its publisher and is offered for personal reading only. Passing it on, storing it or "
    "selling it, whole or in part, needs the written consent of the editor, who answers within a week."
)
CHINESE_NOTICE = (
    "本栏目所载内容仅供读者参考，不构成任何投资建议，读者据此操作的风险由本人承担。本栏目力求内容准确完整，但不对其及时性作出保证。"
    "如对内容存有异议，请在两周之内与编辑部取得联系，我们将在核实之后尽快处理。感谢各位读者长期以来的关注与支持，也欢迎大家提出宝贵意见。"
)
EARNINGS = (
    "Quarterly results: earnings per share {} cents against {} cents, net profit {} against {}, revenue {} against {}. "
    "The figures for the year before include a gain from the sale of a unit and have been restated to reflect "
    "discontinued operations, the company said in a statement issued after the market had closed."
)
QUOTED = "\n".join(f"> {sentence}" for sentence in SENTENCES)


@pytest.mark.parametrize(
    "other",
    [
        ARTICLE.replace(". ", ".\n\n").replace(" the ", "\nthe ").replace(",", ""),
        f"<h1>Reservoir repairs to begin</h1><p>{BODY}</p>",
        f"{ARTICLE}\n(Reporting by the regional desk)\n© 2024. All rights reserved.",
        f"Millbrook reservoir repairs to begin in spring\n{BODY}",
        f"Cracks found in wall of old reservoir\n{BODY}",
        ARTICLE.replace("routine inspection", "routine inspecton"),
    ],
)
def test_a_version_that_says_nothing_new_is_the_same(verdict, other):
    found = verdict(ARTICLE, other)
    assert (found.duplicate, found.relation) == (True, "same")


@pytest.mark.parametrize(
    "fuller",
    [
        f"{ARTICLE}\nCORRECTION: the minister later withdrew these remarks.",
        f"Reservoir repairs to begin, minister confirms\n{BODY}",
        ARTICLE.replace("water authority", "water authority (RWA)"),
    ],
)
def test_a_version_goes_for_one_that_has_all_of_it_and_little_more(verdict, fuller):
    found = verdict(ARTICLE, fuller)
    assert (found.duplicate, found.relation, found.fuller) == (True, "covered", "b")


@pytest.mark.parametrize(
    ("a", "b", "relation"),
    [
        (SENTENCES[4], ARTICLE, "covered"),
        (" ".join(SENTENCES[2:5]), ARTICLE, "covered"),
        (BODY, f"{QUOTED}\n\nI doubt it. They said so last time. We shall see.", "covered"),
        (f"{ARTICLE} The mayor welcomed the news.", f"{ARTICLE} Farmers plan a protest.", "overlap"),
        (ARTICLE, ARTICLE.replace("300 farms", "320 farms"), "overlap"),
    ],
)
def test_excerpts_quotes_and_updates_go_only_for_a_story(verdict, a, b, relation):
    assert not verdict(a, b).duplicate
    found = verdict(a, b, match="story")
    assert (found.duplicate, found.relation, found.fuller) == (True, relation, "b" if relation == "covered" else None)


@pytest.mark.parametrize("rule", [{}, {"fast": True}, {"match": "story"}])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (f"Flood closes the ring road\n{NOTICE}", f"Bakery wins national prize\n{NOTICE}"),
        (f"北部山区水库开闸泄洪\n{CHINESE_NOTICE}", f"市图书馆延长开放时间\n{CHINESE_NOTICE}"),
        (f"Who pays for the work?\n{BODY}", f"When was the dam built?\n{BODY}"),
        (f"{BODY} What is 84 + 12?", f"{BODY} What is 84 / 12?"),
        (f"{QUOTED}\n\nI agree.", f"{QUOTED}\n\nNo way."),
        (f"Reservoir to close\n{BODY}", f"Reservoir to open\n{BODY}"),
        (EARNINGS.format(12, 10, 340, 300, 910, 850), EARNINGS.format(7, 10, 120, 90, 400, 380)),
        (" ".join(SENTENCES[:4]), " ".join(SENTENCES[:4]).replace("reservoir", "tunnel")),
        (BODY.lower(), " ".join(BODY.lower().split()[::2] + BODY.lower().split()[1::2])),
    ],
)
def test_what_is_shared_does_not_outweigh_what_each_text_is_about(verdict, a, b, rule):
    assert not verdict(a, b, **rule).duplicate


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (ARTICLE, ARTICLE.replace("will be paid", "will not be paid")),
        (ARTICLE, ARTICLE.replace("will lose access", "will gain access")),
        (f"Summarise the text below.\n{BODY}", f"Translate the text below.\n{BODY}"),
        (f"{BODY}\nStatus: approved", f"{BODY}\nStatus: rejected"),
        (f"{BODY}\nwrite a short poem about it", f"{BODY}\nlist every figure that is given"),
        (f"{BODY}\nSum it up in plain words.", f"{BODY}\nSum it up in plain words for children of six."),
        (f"{BODY}\npositive", f"{BODY}\nnegative"),
        (f"{BODY}\nSafe?\nYes\nCheap?\nNo", f"{BODY}\nSafe?\nNo\nCheap?\nYes"),
        (f"{BODY}\nlimit = size + margin", f"{BODY}\nlimit = size - margin"),
    ],
)
def test_one_changed_fact_keeps_both(verdict, a, b, fast):
    assert not verdict(a, b, fast=fast).duplicate
