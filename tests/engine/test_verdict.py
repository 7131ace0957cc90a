"""Short texts."""

from itertools import permutations

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wordmover_engine.dedup.pairwise import judge_pairs
from wordmover_engine.dedup.rule import Rule

REWORDED = [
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
    ("how do I change my password", "how do I change my pasword"),
    ("The theatre changes its colour scheme", "The theater changes its color scheme"),
    ("世界卫生组织发布流感报告", "世卫组织发布流感报告"),
    ("离庭不是一时冲动", "离庭非一时冲动"),
    ("警方已将莫某刑事拘留", "莫某已被警方刑事拘留"),
    ("八达岭长城今日恢复开放", "北京八达岭长城今天恢复开放"),
]
# The rules vouch for these.
PLAINLY_SAME = [
    ("<p><strong>Library opens new wing</strong></p>", "Library opens new wing"),
    ("Mayor&#8217;s plan for parks &amp; pools approved", "Mayor's plan for parks and pools approved"),
    ("Zürich airport closed by fog", "Zurich airport closed by fog"),
    ("Ferry service resumes after storm - Reuters", "Ferry service resumes after storm - BBC News"),
    ("北部山区水库开闸泄洪_网易新闻", "北部山区水库开闸泄洪_腾讯新闻"),
    ("Startup raises $20 million", "Startup raises $20M"),
    ("City has 20M visitors", "City has 20 million visitors"),
    ("Oak shelf 80x25 cm", "Oak shelf 80 x 25 cm"),
    ("The train leaves at 09:30 today", "The train leaves at 9:30 today"),
    ("A ticket costs 1.50 dollars", "A ticket costs 1.5 dollars"),
    ("Bank holds its rate at 6 1/2 pct", "Bank holds its rate at 6-1/2 pct"),
    ("我没有收到验证码", "我没收到验证码"),
    ("08年高考作文题目公布", "2008年高考作文题目公布"),
    ("total = price*count;", "total = price * count;"),
]
# And they are certain about these.
CONFLICTS = [
    ("出售Pixel 8手机", "出售Pixel 9手机", "number"),
    ("take 5 mg after dinner", "take 50 mg after dinner", "number"),
    ("take 5 mg after dinner", "take 5 g after dinner", "number"),
    ("第四章笔记", "第五章笔记", "number"),
    ("Python 3.1 release notes", "Python 3.10 release notes", "number"),
    ("今天最低气温5度", "今天最低气温-5度", "number"),
    ("主队3-1战胜客队", "主队1-3战胜客队", "number"),
    ("公司招聘一名工程师", "公司招聘两名工程师", "number"),
    ("festival tickets start at $50 this summer", "festival tickets start at €50 this summer", "number"),
    ("Passengers on flight 08 moved to another gate", "Passengers on flight 2008 moved to another gate", "number"),
    ("九十除以二点五", "九十除以二", "number"),
    ("10⁵ cells", "105 cells", "number"),
    ("会议定于5月6日举行", "会议定于6月5日举行", "date"),
    ("the shop is closed on Monday", "the shop is closed on Friday", "date"),
    ("下月油价或再上调", "本月油价或再上调", "date"),
    ("The shop reopens next week", "The shop reopens tomorrow", "date"),
    ("新手养猫指南上", "新手养猫指南下", "number"),
    ("What is 84 + 12?", "What is 84 / 12?", "symbol"),
    ("What is 6/3?", "What is 6-3?", "symbol"),
    ("体温>38度需要就医", "体温<38度需要就医", "symbol"),
    ("alert when status == ready", "alert when status != ready", "symbol"),
    ("the total is price - tax", "the total is price * tax", "symbol"),
    ("great :)", "great :(", "symbol"),
    ("5 MW", "5 mW", "symbol"),
    ("def f(a, b):\n    return a - b", "def f(a, b):\n    return a * b", "symbol"),
    ("disk full on node-a", "disk full on node-b", "name"),
    ("维生素A有什么作用", "维生素C有什么作用", "name"),
    ('<a href="/one">Read the report</a>', '<a href="/two">Read the report</a>', "name"),
    ("市图书馆周末延长开放时间", "市图书馆周末将延长开放时间", "wording"),
    ("Government sends army abroad", "Government sends arms abroad", "wording"),
    ("可以退货", "不可以退货", "negation"),
    ("the lift is working", "the lift is not working", "negation"),
    ("北京到上海的机票", "上海到北京的机票", "roles"),
    ("怎么把美元换成日元", "怎么把日元换成美元", "roles"),
    ("flights from London to Paris", "flights from Paris to London", "roles"),
]
OTHER_NEWS = [
    ("公司承认数据泄露", "公司否认数据泄露"),
    ("产品检验合格", "产品检验不合格"),
    ("这家店价格上涨了", "这家店价格下跌了"),
    ("江西2010年成考录取分数线", "重庆2010年成考录取分数线"),
    ("Mayor praises Alice for the rescue", "Mayor praises Brenda for the rescue"),
    ("Vice president visits the flooded south", "President visits the flooded south"),
    ("公司副总经理宣布辞职", "公司总经理宣布辞职"),
    ("球队险些夺得联赛冠军", "球队夺得联赛冠军"),
    ("Government lifts sanctions on Iran", "Government increases sanctions on Iran"),
    ("Airline may cut its winter routes", "Airline cuts its winter routes"),
    ("部长将出席开幕式", "部长出席开幕式"),
    ("Minister inspects the new plane", "Minister inspects the new plan"),
    ("Government sends army to the border", "Government sends arms to the border"),
    ("Opening hours - Leeds", "Opening hours - York"),
]
OTHER_THINGS = [
    ("how to enable dark mode", "how to disable dark mode"),
    ("this contract is legal in Texas", "this contract is illegal in Texas"),
    ("patients with hypertension should avoid this", "patients with hypotension should avoid this"),
    ("甲型流感有哪些典型症状", "乙型流感有哪些典型症状"),
    ("鲫鱼怎么做才好吃又简单", "茄子怎么做才好吃又简单"),
    ("how do I change my billing address", "how do I change my email address"),
    ("Write a Java function to reverse a string", "Write a JavaScript function to reverse a string"),
    ("Causes of World War I", "Causes of World War II"),
    ("iPad", "iPad 2"),
    ("oh really, thanks", "oh really, please"),
    ("Pixel 8 leather case", "Pixel 8a leather case"),
    ("largest country", "second largest country"),
    ("服药期间饮用牛奶", "服药期间避免饮用牛奶"),
    ("The user eats red meat", "The user rarely eats red meat"),
    ("Ich habe meine Bestellung erhalten", "Ich habe meine Bestellung nicht erhalten"),
    ("Я получил свой заказ", "Я не получил свой заказ"),
    ("布洛芬的用量是多少", "儿童布洛芬的用量是多少"),
    ("Data Analyst, Payments", "Junior Data Analyst, Payments"),
    ("RTX 4070", "RTX 4070 Ti"),
    ("iPhone 15 review", "iPhone 15 Pro review"),
    ("Google acquired Fitbit", "Google acquired by Fitbit"),
]


@pytest.mark.parametrize(("a", "b"), REWORDED)
def test_rewordings_are_the_same(verdict, a, b):
    found = verdict(a, b)
    assert (found.duplicate, found.relation) == (True, "same")


@pytest.mark.parametrize(("a", "b"), PLAINLY_SAME)
def test_rules_alone_see_through_form(verdict, a, b):
    found = verdict(a, b, fast=True)
    assert (found.duplicate, found.relation) == (True, "same")


@pytest.mark.parametrize(("a", "b", "kind"), CONFLICTS)
def test_rules_alone_name_a_certain_conflict(verdict, a, b, kind):
    found = verdict(a, b, fast=True, match="story")
    assert (found.kind, found.relation) == (kind, "different")


@pytest.mark.parametrize(("a", "b"), OTHER_NEWS + OTHER_THINGS)
def test_different_things_stay_apart(verdict, a, b):
    assert not verdict(a, b).duplicate
    assert not verdict(a, b, fast=True).duplicate


@pytest.mark.parametrize(("a", "b"), OTHER_NEWS)
def test_other_news_is_another_story(verdict, a, b):
    assert not verdict(a, b, match="story").duplicate


@pytest.mark.parametrize(
    ("a", "b", "relation", "fuller"),
    [
        ("Quake hits coast", "Quake hits coast, 12 hurt", "covered", "b"),
        ("老桥将于6月20日重新通车 已有20年历史", "老桥将于6月20日重新通车", "covered", "a"),
        ("Strong quake hits north coast, 12 hurt", "Strong quake hits north coast at dawn", "overlap", None),
    ],
)
def test_added_detail_is_a_duplicate_only_for_a_story(verdict, a, b, relation, fuller):
    for match in ("same", "story"):
        found = verdict(a, b, match=match)
        assert (found.duplicate, found.relation, found.fuller) == (match == "story", relation, fuller)


TEMPLATES = {
    "国家统计局：今年前三季度全国{}产量同比增长百分之五": "粮食 煤炭 水泥",
    "市政府常务会议决定明年起{}老旧小区地下车库收费标准": "调整 公示 审查",
    "Researchers at the university find that drinking {} every morning lowers the risk of heart disease": "tea wine",
    "How can I {} my premium savings account from the settings page of the mobile banking app?": "freeze rename share",
}


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_long_shared_template_does_not_outweigh_the_word_in_its_slot(verdict, template):
    for a, b in permutations(TEMPLATES[template].split(), 2):
        found = verdict(template.format(a), template.format(b))
        assert (found.duplicate, a in found.reason, b in found.reason) == (False, True, True)


def test_a_slot_may_hold_a_synonym_but_a_tag_does_not_hide_another_thing(verdict):
    template = "Where can I rent a cheap {} near the central railway station for a weekend trip?"
    assert verdict(template.format("car"), template.format("automobile")).duplicate
    assert not verdict(template.format("car"), "Urgent: " + template.format("tent")).duplicate


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ("take 5 mg daily", "take 50 mg daily", "different numbers: 5 mg / 50 mg"),
        ("take 5 mg daily", "take 50 mg weekly", "different numbers: 5 mg / 50 mg; also daily / weekly"),
        ("closed on Monday", "closed on Friday", "different days: monday / friday"),
        ("reset my password", "please reset my password", "adds: please"),
        ("高铁今日恢复运行", "高铁今天恢复运行", "reworded: 今日 / 今天"),
        ("Zürich isn't dry", "Zurich is not dry", "reworded: zürich isn't / zurich is not"),
        ("Ferry resumes - Reuters", "Ferry resumes - BBC News", "reworded: Reuters / BBC News"),
        ("5 apples fell from the tree", "7 ships sailed for Spain", "unrelated"),
    ],
)
def test_the_reason_names_what_decided_and_every_word_that_differs(verdict, a, b, reason):
    assert verdict(a, b).reason == reason


def test_a_verdict_does_not_depend_on_the_batch(context):
    pairs = REWORDED + OTHER_NEWS
    together = [judged.verdict for judged in judge_pairs(pairs, Rule(), context)]
    assert together == [judge_pairs([pair], Rule(), context)[0].verdict for pair in pairs]


WORDS = "wheat steel output rose fell not vice pro by 5 mg 3-1 May U.S. $ 不 能 副 被 上涨 第四章 北京 《 》 \n"
WORDS += " . 。 > <p> </p> = ( ) 一 ½ a ©"
REPETITIVE_TEXTS = st.lists(
    st.tuples(st.sampled_from(WORDS.split(" ")), st.sampled_from([1, 1, 1, 2, 50])), max_size=7
).map(lambda runs: "".join(f"{word} " * count for word, count in runs))


@settings(max_examples=300)
@given(REPETITIVE_TEXTS, REPETITIVE_TEXTS, st.sampled_from(["same", "story"]))
@example("fares in $", "fares in $ by", "same")
@example("wheat output rose", "steel " * 5000 + "output rose", "story")
def test_any_two_texts_get_one_verdict_whichever_comes_first(verdict, a, b, match):
    found = verdict(a, b, match=match, fast=True)
    assert 0 <= found.confidence <= 1
    assert found.reason
    assert not (found.duplicate and found.relation in (None, "different"))
