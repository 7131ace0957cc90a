from itertools import permutations

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wordmover_engine.comparison import compare
from wordmover_engine.dedup.corpus import judge_for
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.metrics.batch import Batch
from wordmover_engine.verdict.scorer import CUTOFF

DUPLICATES = [
    ("苹果发布新款iPhone 15 Pro Max", "苹果推出iPhone 15 Pro Max智能手机"),
    ("明天上午九点在三楼开会", "明天上午九点在三楼开会吧"),
    ("出售Pixel 8手机", "出售pixel8手机"),
    ("公司招聘3名工程师", "公司招聘三名工程师"),
    ("profit hits 1,000 dlrs", "profit hits 1000 dlrs"),
    ("英雄联盟里哪个英雄最强", "英雄联盟里最强的是哪个英雄"),
    ("reset my password", "please reset my password"),
    ("这家店的服务很好", "这家店的服务非常好"),
    ("这件商品不可以退货", "这件商品不可以退货的"),
    ("the lift is not working today", "the lift isn't working today"),
    ("怎么修改收货地址", "如何修改收货地址"),
    ("怎么申请退款", "请问怎么申请退款呢"),
    ("How do I cancel my order?", "How can I cancel my order?"),
    ("北京到上海的高铁今日恢复运行", "北京到上海的高铁今天恢复运行"),
    ("支付宝和微信有什么区别", "微信和支付宝有什么区别"),
    ("Council approves 5 million for new park", "Council approves 5,000,000 for new park"),
    (
        "twenty-five people attended the council meeting in the town hall",
        "25 people attended the council meeting in the town hall",
    ),
    ("今年全市新增就业3万人", "今年全市新增就业三万人"),
    ("这个手机好不好", "这个手机好吗"),
    ("明天能不能退货", "明天能退货吗"),
    ("flights from London to Paris", "flights to Paris from London"),
    ("山东西安两地图书馆周末延长开放时间", "山东省西安市两地图书馆周末延长开放时间"),
    ("U.S. bakeries add 2,000 jobs in March", "US bakeries add 2,000 jobs in March"),
    ("怎么查询订单物流信息", "如何查看订单物流信息"),
    ("老桥将于6月20日重新通车 已有20年历史", "老桥将于6月20日重新通车"),
]
DIFFERENT = [
    ("出售Pixel 8手机", "出售Pixel 9手机", "number"),
    ("take 5 mg after dinner", "take 50 mg after dinner", "number"),
    ("take 5 mg after dinner", "take 5 g after dinner", "number"),
    ("第四章笔记", "第五章笔记", "number"),
    ("Python 3.1 release notes", "Python 3.10 release notes", "number"),
    ("今天最低气温5度", "今天最低气温-5度", "number"),
    ("主队3-1战胜客队", "主队1-3战胜客队", "number"),
    ("会议定于5月6日举行", "会议定于6月5日举行", "number"),
    ("the shop is closed on Monday", "the shop is closed on Friday", "number"),
    ("公司招聘一名工程师", "公司招聘两名工程师", "number"),
    ("可以退货", "不可以退货", "negation"),
    ("产品检验合格", "产品检验不合格", "negation"),
    ("the lift is working", "the lift is not working", "negation"),
    ("公司承认数据泄露", "公司否认数据泄露", "negation"),
    ("这家店价格上涨了", "这家店价格下跌了", "opposite"),
    ("how to enable dark mode", "how to disable dark mode", "opposite"),
    ("this contract is legal in Texas", "this contract is illegal in Texas", "opposite"),
    ("江西2010年成考录取分数线", "重庆2010年成考录取分数线", "name"),
    ("Mayor praises Alice for the rescue", "Mayor praises Brenda for the rescue", "name"),
    ("Vice president visits the flooded south", "President visits the flooded south", "name"),
    ("公司副总经理宣布辞职", "公司总经理宣布辞职", "opposite"),
    ("patients with hypertension should avoid this", "patients with hypotension should avoid this", "opposite"),
    ("festival tickets start at $50 this summer", "festival tickets start at €50 this summer", "opposite"),
    ("甲型流感有哪些典型症状", "乙型流感有哪些典型症状", "opposite"),
    ("球队险些夺得联赛冠军", "球队夺得联赛冠军", "negation"),
    ("iPhone 15 review", "iPhone 15 Pro review", "name"),
    ("维生素A有什么作用", "维生素C有什么作用", "name"),
    ("北京到上海的机票", "上海到北京的机票", "roles"),
    ("flights from London to Paris", "flights from Paris to London", "roles"),
    ("Google acquired Fitbit", "Google acquired by Fitbit", "roles"),
    ("鲫鱼怎么做才好吃又简单", "茄子怎么做才好吃又简单", "wording"),
    ("how do I change my billing address", "how do I change my email address", "wording"),
]

REPORT = (
    "The regional water authority said on Tuesday that repairs to the old Millbrook reservoir would begin in "
    "spring and last {} months. Engineers found cracks along the eastern wall during a routine inspection in "
    "2019, and the level has been kept 4 metres below normal since then. About 12,000 homes draw on the "
    "reservoir, and 300 farms use its overflow. Officials expect no shortages, because a second pipeline "
    "was finished in 2021 and can carry 90 percent of the usual supply. Residents may attend a public meeting "
    "at the town hall, where the full plans will be on display."
)
EARNINGS = (
    "Quarterly results: earnings per share {} cents against {} cents, net profit {} against {}, revenue {} against {}. "
    "The figures for the year before include a gain from the sale of a unit and have been restated to reflect "
    "discontinued operations, the company said in a statement issued after the market had closed."
)


def verdict(context, a, b):
    return compare(a, b, ["wmd"], None, context).verdict


@pytest.mark.parametrize(("a", "b"), DUPLICATES)
def test_duplicates(context, a, b):
    assert verdict(context, a, b).kind == verdict(context, b, a).kind == "duplicate"


@pytest.mark.parametrize(("a", "b", "kind"), DIFFERENT)
def test_different_things(context, a, b, kind):
    assert verdict(context, a, b).kind == verdict(context, b, a).kind == kind


TEMPLATES = {
    "国家统计局：今年前三季度全国{}产量同比增长百分之五": "粮食 煤炭 水泥",
    "市政府常务会议决定明年起{}老旧小区地下车库收费标准": "调整 公示 审查",
    "Researchers at the university find that drinking {} every morning lowers the risk of heart disease": "tea wine",
    "How can I {} my premium savings account from the settings page of the mobile banking app?": "freeze rename share",
}


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_long_shared_template_does_not_outweigh_the_word_in_its_slot(context, template):
    for a, b in permutations(TEMPLATES[template].split(), 2):
        found = verdict(context, template.format(a), template.format(b))
        assert (found.kind, a in found.words_a[0], b in found.words_b[0]) == ("wording", True, True)


def test_a_slot_may_hold_a_synonym_but_a_tag_does_not_hide_another_thing(context):
    template = "Where can I rent a cheap {} near the central railway station for a weekend trip?"
    assert verdict(context, template.format("car"), template.format("automobile")).duplicate
    assert not verdict(context, template.format("car"), "Urgent: " + template.format("tent")).duplicate


def test_the_reason_names_the_words_that_decided(context):
    assert verdict(context, "take 5 mg daily", "take 50 mg daily").reason == "different numbers: 5 / 50"
    assert verdict(context, "reset my password", "please reset my password").reason == "adds: please"


def test_a_reprint_may_correct_a_number_but_two_tables_differ(context):
    assert verdict(context, REPORT.format(18), REPORT.format(19)).duplicate
    assert (
        verdict(context, EARNINGS.format(12, 10, 340, 300, 910, 850), EARNINGS.format(7, 10, 120, 90, 400, 380)).kind
        == "number"
    )


def test_a_headline_that_conflicts_is_no_slip_and_a_cut_article_is_a_reprint(context):
    body = REPORT.format(18)
    assert verdict(context, f"Reservoir to close\n{body}", f"Reservoir to open\n{body}").kind == "opposite"
    assert verdict(context, f"Reservoir to close\n{body}", f"Old reservoir closes\n{body[:400]}").duplicate


def test_long_texts_with_the_same_words_in_other_phrases_differ(context):
    words = REPORT.format(18).lower().replace(" no ", " ").split()
    assert verdict(context, " ".join(words), " ".join(words[::2] + words[1::2])).kind == "wording"


def test_a_reprint_may_reword_its_headline_but_not_change_its_subject(context):
    body = REPORT.format(18)
    assert verdict(context, f"Reservoir repairs planned\n{body}", f"Reservoir works planned\n{body}").duplicate
    assert verdict(context, body, body.replace("reservoir", "tunnel")).reason == "different wording: reservoir / tunnel"


WORDS = "wheat steel output rose fell not vice pro by 5 mg 3-1 May U.S. $ 不 能 副 被 上涨 第四章 北京 《 》 \n"
REPETITIVE_TEXTS = st.lists(
    st.tuples(st.sampled_from(WORDS.split(" ")), st.sampled_from([1, 1, 1, 2, 50])), max_size=7
).map(lambda runs: "".join(f"{word} " * count for word, count in runs))


@settings(max_examples=300)
@given(REPETITIVE_TEXTS, REPETITIVE_TEXTS)
@example("fares in $", "fares in $ by")
@example("wheat output rose", "steel " * 5000 + "output rose")
def test_any_two_texts_get_a_verdict_with_a_confidence(context, a, b):
    found = judge_for(Batch([a, b], context), Rule()).verdict(0, 1)
    assert 0 <= found.confidence <= 1
    assert found.duplicate == (found.confidence >= CUTOFF)
