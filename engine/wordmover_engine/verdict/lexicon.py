"""General word knowledge that vectors lack: they put opposites as close together as synonyms."""

import re
from collections import defaultdict
from functools import lru_cache

from wordmover_engine.text.normalise import word_set

# Each line is a scale, and `|` parts its values. A single Chinese character also counts inside a short word.
_SCALES = """
up rise rose risen raise hike lift boost increase gain grow grew growth climb jump surge soar rally higher high
    upgrade upward advance strengthen firm firmer strong stronger improve expand widen more most max maximum
    above over top 涨 升 增 高 扬 强 多 扩 加 攀 飙 提振 反弹 回暖 上调 上行 走好
  | down fall fell fallen drop cut lower low decrease decline reduce sink sank slip slide slid plunge slump
    tumble dip downgrade downward ease easier weaken weak weaker worsen shrink shrank narrow less least fewer
    min minimum below under bottom 跌 降 减 低 滑 弱 少 缩 挫 落 贬 回调 下调 下行 跳水
  | unchanged flat steady stable 持平 不变 平稳
profit surplus earn 盈 赚 顺差 利好 | loss deficit 亏 赔 逆差 利空
win won beat victory success succeed pass 胜 赢 成功 夺冠 晋级
  | lose lost defeat fail failure 负 败 输 出局
  | draw tie 平局 战平
buy bought purchase acquire buyer 买 购 | sell sold sale divest seller 卖 售 抛 | rent lease 租
import inflow 进口 流入 | export outflow 出口 流出
open start begin began launch resume enable activate on 开 启 始 恢复
  | close shut stop end finish halt suspend pause disable deactivate off 关 闭 停 结束 终止 落幕 收官
add join install create insert include subscribe 添加 加入 安装 创建 绑定 注册
  | remove delete leave quit exit erase exclude 删 退 卸 解绑 注销 解除 移除
accept approve allow agree support permit grant confirm 批准 同意 支持 允许 接受 通过 承认 确认
  | reject refuse deny oppose ban forbid block veto 拒 反对 否 禁 驳回
good better best great positive like love happy right correct true safe 好 优 佳 喜欢 爱 对 真 安全
  | bad worse worst poor terrible negative hate sad wrong false fake dangerous 坏 差 劣 讨厌 恨 错 假 危险
advantage pro benefit 优点 好处 利 | disadvantage con drawback 缺点 坏处 弊
before within earlier early previous last yesterday 前 早 昨 去年
  | after later late next tomorrow 后 晚 迟 明
  | today 今
morning am 上午 早上 早间 早盘 早报
  | noon midday 中午 午间 午盘 午评
  | afternoon pm 下午
  | evening night tonight 晚上 晚间 夜 晚报 收盘 尾盘
first initial 首 初 | final last 末 终 尾
上 | 下 | 中
甲 | 乙 | 丙 | 丁
鼠年 | 牛年 | 虎年 | 兔年 | 龙年 | 蛇年 | 马年 | 羊年 | 猴年 | 鸡年 | 狗年 | 猪年
$ | € | £ | ¥
in into inside inner internal enter indoor 内 入 进 | out outside outer external outdoor 外 出
to 到 至 往 | from 从 自
for | against
left 左 | right 右
front 正面 | back rear 背面 反面
north northern 北 | south southern 南 | east eastern 东 | west western 西
spring 春 | summer 夏 | autumn 秋 | winter 冬
red 红
  | blue 蓝
  | green 绿
  | yellow 黄
  | black 黑
  | white 白
  | purple 紫
  | pink 粉
  | grey gray 灰
  | orange 橙
  | gold 金
  | silver 银
man men male boy he him his father dad son husband brother boyfriend king 男 父 爸 夫 哥 弟 公 他 儿子
  | woman women female girl she her mother mom daughter wife sister girlfriend queen 女 母 妈 妻 姐 妹 婆 她
big large huge 大 | small little tiny 小
long 长 | short 短
fast quick 快 | slow 慢
hot warm heat 热 暖 | cold cool 冷 凉 寒
new young 新 | old 旧 老
cheap 便宜 | expensive 贵
easy simple 易 简单 | hard difficult 难
heavy fat thick 重 胖 肥 厚 | light thin 轻 瘦 薄
wet 湿 | dry 干
full 满 | empty 空
public 公 | private 私
online 线上 | offline 线下
manual 手动 | automatic 自动
send sent upload give lend deposit pay 发送 上传 存 付 借 寄
  | receive download borrow withdraw refund 收 下载 取 还
arrive arrival come 来 抵达 | depart departure go 去 离
login 登录 | logout 登出
hire appoint 任命 聘 就任 上任 | fire dismiss resign 免 辞 解雇 卸任
alive live born survive 生 活 | dead die death 死 亡 逝
marry marriage 结婚 | divorce 离婚
guilty convict 有罪 | innocent acquit 无罪
all every always 全部 所有 | some sometimes 部分
daily day 日 天 | weekly week 周 | monthly month 月 | quarterly quarter qtr qtly 季 | annual yearly year 年
who 谁 | when 何时 时候 多久 | where 哪里 哪儿 何处 | why 为什么 为何 为啥 | how 怎么 如何 怎样 咋
"""

# Words that undo the verb beside them, as a negation does.
REVERSALS = word_set(
    """
    deny denies denied refuse refuses refused reject rejects rejected fail fails failed cancel cancels cancelled
    canceled ban bans banned halt halts halted suspend suspends suspended postpone postpones postponed withdraws
    stop stops stopped abandons drops unlikely hardly almost debunk debunks debunked hoax
    否认 拒绝 拒 取消 撤销 撤回 停止 暂停 终止 中止 禁止 严禁 放弃 推迟 解除 失败 辟谣 难以 驳回 否决 叫停
    险些 差点 差点儿 谣言 不实
    """
)
_PREFIX_SWAPS = {
    **dict.fromkeys(("un", "in", "im", "il", "ir", "dis", "non", "de", "anti", "非", "反", "免", "副", "半", "伪"), ""),
    **{"hyper": "hypo", "over": "under", "pre": "post", "micro": "macro"},
}
# Things joined by these may change places.
SYMMETRIC = word_set("and or nor vs versus v with between 和 与 及 或 或者 还是 跟 同 以及 pk 相比 对阵")
PASSIVES = word_set("by 被 遭 遭到")
# Added to a product's name, these name another product.
_EDITIONS = "pro max plus mini ultra lite air se xl xs"

# Before a word, these make it mean someone or something else.
_QUALIFIERS = "vice deputy former ex acting semi fake 副 前任 代理"

# Words that only colour a sentence, or tag it.
FILLERS = word_set(
    """
    a an the is are am was were be been do does did can could would please just really very quite actually so also
    that its of s hi hello thanks thank basically indeed anyway well um
    的 地 得 了 着 是 吗 呢 吧 啊 呀 哦 嘛 啦 么 请 请问 你好 您好 谢谢 一下
    很 非常 真 真的 其实 到底 究竟 就 都 还 也 该 应该 图 组图
    """
)
SILENT = FILLERS | word_set("no not cannot dont doesnt cant 不 没 没有 未 不能 不可 无法 不了")
# Everyday words that stand in for each other.
_SYNONYMS = """
发布 推出 公布 宣布|举行 举办 召开|表示 称 说|怎么 如何 怎样 咋|为什么 为何 为啥|哪里 哪儿 哪
|什么 啥|今天 今日|昨天 昨日|现在 目前 如今|购买 买|可以 能 可|和 与 跟|我国 中国|修改 更改 变更
|查询 查看 查|取消 撤销|登录 登陆|账号 帐号 账户 帐户|忘记 忘 忘掉|使用 用|付款 支付|去世 逝世 离世|导致 造成 致
|launch unveil introduce release|say said state|buy bought purchase acquire|get got receive obtain|begin start
|raise hike increase boost lift|cut lower reduce|rise rose climb|fall fell drop decline|big large|quick fast
|change modify|delete remove|% percent pct
"""

_A_NOT_A = re.compile(r"^(.)[不没](?=\1)")
_SUFFIX = re.compile(r"(?<=[a-z]{3})(?:'s|(?<![su])s|ed|ing)$")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:i?e|[iy]|(?<=([bdgmnpt]))\1)$")


def _uninflected(word: str) -> str:
    return _ENDING.sub("", _SUFFIX.sub("", word)) if word.isascii() else _A_NOT_A.sub("", word)


_STANDS_FOR = {
    _uninflected(word): _uninflected(group.split()[0]) for group in _SYNONYMS.split("|") for word in group.split()
}


def stem_of(word: str) -> str:
    """Makes synonyms equal, and the regular forms of an English word."""
    stem = _uninflected(word)
    return _STANDS_FOR.get(stem, stem)


EDITIONS, QUALIFIERS = (frozenset(map(stem_of, listing.split())) for listing in (_EDITIONS, _QUALIFIERS))


def _read_scales() -> dict[str, list[tuple[int, int]]]:
    values = defaultdict(list)
    for scale, line in enumerate(re.split(r"\n(?=\S)", _SCALES.strip())):
        for value, listing in enumerate(line.split("|")):
            for word in listing.split():
                values[stem_of(word)].append((scale, value))
    return dict(values)


_VALUES = _read_scales()


@lru_cache(maxsize=100_000)
def _scale_values(stem: str, by_characters: bool) -> dict[int, int]:
    # A compound such as 价格上涨 ends in the word that matters.
    parts = [*(stem if len(stem) <= 3 else stem[-2:]), stem] if by_characters and not stem.isascii() else [stem]
    return {scale: value for part in parts for scale, value in _VALUES.get(part, ())}


def are_opposed(first: str, second: str, by_characters: bool) -> bool:
    """Whether two stems take different values on a scale."""
    values = _scale_values(first, by_characters)
    return bool(values) and any(
        values.get(scale, value) != value for scale, value in _scale_values(second, by_characters).items()
    )


def is_on_a_scale(stem: str) -> bool:
    return bool(_scale_values(stem, True))


def opposites_by_prefix(stem: str) -> tuple[str, ...]:
    """The stems that this one would be the opposite of: legal for illegal, underpaid for overpaid."""
    return tuple(
        other + stem.removeprefix(prefix) for prefix, other in _PREFIX_SWAPS.items() if stem.startswith(prefix)
    )
