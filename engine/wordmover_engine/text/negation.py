"""Which words negate. No list of stop words may remove them, and the verdict counts them."""

import re

from wordmover_engine.text.normalise import word_set

_NEGATIONS = word_set(
    """
    no not never none nobody nothing nowhere neither without cannot non unable
    dont doesnt didnt isnt arent wasnt werent cant wont hasnt havent hadnt couldnt wouldnt shouldnt
    非 别 莫 否 并非 绝非 别再 别让 别去 别买 从未 尚未 并未 仍未 暂未 还未 并无 毫无 暂无 再无 全无
    """
)
# Words that hold a negative character and negate nothing.
_ONLY_LOOKS_NEGATIVE = re.compile(
    "不(?:仅|但|过|管|论|少|断|久|错|禁|得不|锈|动产|粘|倒翁|列颠|然|如|愧|料|妨|时|已|止|只|光)|差不多|对不起|了不起|要不"
    "|怪不得|无(?:论|锡|线|人机|人车|人驾驶|限|数|比|非|疑|奈|聊|花果|极|双|敌)|未(?:来|婚[妻夫]|成年|央|免)|没(?:收|落|想到|准)"
    r"|(\w)[不没]\1"
)
_NEGATIVE = re.compile("^[没无未勿]|不|.没有")


def is_negation(word: str) -> bool:
    if word.isascii():
        return word in _NEGATIONS or word.endswith("n't")
    return word in _NEGATIONS or bool(_NEGATIVE.search(word) and not _ONLY_LOOKS_NEGATIVE.search(word))
