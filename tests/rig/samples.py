"""Made-up titles, with copies, rewordings and siblings among them."""

import random
import string
from contextlib import contextmanager
from unittest.mock import patch

from wordmover_engine.metrics import table
from wordmover_tasks.submitting import plan

METRICS = list(table.METRICS)

_CHINESE = [
    "北京|上海|广州|成都|武汉|西安|南京|杭州",
    "图书馆|博物馆|体育馆|火车站|动物园|医院|大学|剧院",
    "宣布延长开放时间|完成扩建工程|推出夜间活动|招聘志愿者|启用新的售票系统|举办摄影展览",
    "| 市民反响热烈| 首日接待3000人| 首日接待5000人",
]
_ENGLISH = [
    "London|Paris|Boston|Sydney|Dublin|Toronto",
    "library|museum|airport|harbour|theatre|university",
    "extends weekend opening hours|finishes renovation work|launches evening lectures|hires volunteer guides",
    "| after public demand| for 3 months| for 6 months",
]


def titles(count, seed=0):
    draw = random.Random(seed)
    made = []
    for _ in range(count):
        slots, glue, tag = draw.choice([(_CHINESE, "", "（图）"), (_ENGLISH, " ", " (update)")])
        *main, ending = (draw.choice(slot.split("|")) for slot in slots)
        made.append(glue.join(main) + ending + draw.choice(["", "", tag]))
    return made


def pairs(count, seed=0):
    return list(zip(titles(count, seed), titles(count, seed + 1), strict=True))


@contextmanager
def small_shards(seconds=0.002):
    """Jobs submitted within this are cut finely, so that little data makes many shards."""
    with patch.object(plan, "SHARD_SECONDS", seconds):
        yield


def endless_pairs(count=4):
    """Each is one transport problem of many seconds."""
    draw = random.Random(0)

    def text():
        return " ".join("".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(7900))

    return [(text(), text()) for _ in range(count)]


def rewordings(count, seed=0):
    """Distinct forms of one long sentence, each with a few filler words."""
    draw, made = random.Random(seed), {}
    sentence = (
        "the council will repair the old stone bridge across the river before the winter floods arrive in our valley"
    )
    while len(made) < count:
        words = sentence.split()
        for filler in draw.sample(
            ["really", "just", "well", "actually", "so", "basically", "indeed", "quite", "um", "anyway"], 3
        ):
            words.insert(draw.randrange(len(words) + 1), filler)
        made[" ".join(words)] = None
    return list(made)


SENTENCES = [
    "The regional water authority said on Tuesday that repairs to the old Millbrook reservoir would begin "
    "in spring and last 18 months.",
    "Engineers found cracks along the eastern wall during a routine inspection, and the level has been "
    "kept 4 metres below normal since then.",
    "About 12,000 homes draw on the reservoir, and 300 farms use its overflow for their crops.",
    "Officials expect no shortages, because a second pipeline was finished last year and can carry most "
    "of the usual supply.",
    "Anglers and walkers will lose access to the northern shore while heavy lorries bring stone down the "
    "single narrow lane.",
    "The work will be paid for from reserves, so household bills should stay where they are for the time being.",
    "A colony of rare newts will be moved to ponds nearby before the first machines arrive at the site.",
    "Residents may attend a public meeting at the town hall, where the full plans will be on display.",
    "The dam was built by hand more than a century ago, and has had only minor repairs since.",
]
BODY = " ".join(SENTENCES)
ARTICLE = f"Reservoir repairs to begin\n{BODY}"
