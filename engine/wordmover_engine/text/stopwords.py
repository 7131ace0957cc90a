"""The optional list of stop words."""

from wordmover_engine.text.normalise import word_set

DEFAULT_STOPWORDS = word_set(
    """
    a about also am an and are as at be been being by can could did do does doing for from had has have
    having he her here hers him his how i if in into is it its itself just may me might my of on or our
    ours shall she should so some such than that the their theirs them then there these they this those
    to us very was we were what when where which while who whom whose why will with would you your yours
    的 地 得 了 着 过 是 在 和 与 及 或 而 且 也 都 就 又 还 把 被 给 对 从 向 于 以 为 之 其 所 等
    这 那 这个 那个 这些 那些 我 你 您 他 她 它 我们 你们 他们 她们 它们 吗 呢 吧 啊 呀 哦 嘛 么 一个
    """
)
