import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordmover_engine import strings
from wordmover_engine.text.cleaning import content_of, identity_of
from wordmover_engine.text.normalise import fold
from wordmover_engine.text.settings import TextSettings
from wordmover_engine.text.splitting import LONGEST_PASSAGE, lines_and_sentences, split
from wordmover_engine.text.tokens import concatenate, tokenise


def words_of(tokens):
    spellings = strings.unpack(tokens.spellings)
    return [[spellings[word] for word in text] for text in np.split(tokens.words, tokens.starts[1:-1])]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("請問圖書館幾點開門？", {}, "请问 图书馆 几点 开门"),
        ("房间３０８", {}, "房间 308"),
        ("Pixel8 costs 1,000.50, or -5%", {}, "pixel 8 costs 1000.50 or -5 %"),
        ("The U.S. plan b.Then x.org", {}, "the us plan b then x org"),
        ("T-72, 3-5", {}, "t 72 3 5"),
        ("order A1B2C3 for C++ isn’t café", {}, "order a1b2c3 for c++ isn't café"),
        ("2008，100人", {}, "2008 100 人"),
        ("好👍️", {}, "好 👍"),
        ("84 / 12 - 6*3 != x", {}, "84 ÷ 12 − 6 × 3 ≠ x"),
        ("and/or 3/4 - yes *really*", {}, "and or 3 4 yes really"),
        ("10⁵ or 1½ :(", {}, "10 5 or 1 1 2 ☹"),
        ("pass\u00adword 图\u200b书馆", {}, "password 图书馆"),
        ("气温-5度", {"segmenter": "jieba"}, "气温 -5 度"),
        ("打开smartwatch设置", {"user_terms": ("art",)}, "打开 smartwatch 设置"),
        ("打开smartwatch设置", {"user_terms": ("art",), "segmenter": "jieba"}, "打开 smartwatch 设置"),
        ("买T恤和云原生书", {"user_terms": ("T恤", "云原生")}, "买 t恤 和 云原生 书"),
        ("图书 馆 , Open", {"segmenter": "whitespace"}, "图书 馆 open"),
        ("the lift is not 不 working", {"stopwords": frozenset({"The", "is", "not", "不"})}, "lift not 不 working"),
    ],
)
def test_words(text, settings, expected):
    assert words_of(tokenise([text], TextSettings(**settings))) == [expected.split()]


@given(st.lists(st.text(max_size=20), min_size=2, max_size=6))
def test_a_text_has_the_same_words_in_any_batch(texts):
    alone = [tokenise([text], TextSettings()) for text in texts]
    assert (
        words_of(tokenise(texts, TextSettings())) == words_of(concatenate(alone)) == [words_of(one)[0] for one in alone]
    )


def test_word_keys_never_change_since_stored_models_depend_on_them():
    assert strings.keys_of(strings.pack(["word", "图书馆"])).tolist() == [5273523507921162632, 9812700761834494989]


@given(st.text("ab. \n。!中", max_size=60), st.sampled_from(["sentence", "paragraph"]), st.sampled_from([1, 200]))
def test_passages_cover_every_character_once(text, unit, times):
    text *= times
    passages = [text[start:stop] for start, stop in split(text, unit)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(passage) <= LONGEST_PASSAGE for passage in passages)


@given(st.text("aB. \n。!中", max_size=60))
def test_dedup_passages_lose_no_character(text):
    assert "".join("".join(passage for passage, _ in lines_and_sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ('<p class="x"><b>Fire</b> at <a href="/x">dock</a></p>', "Fire at dock"),
        ("Q&amp;amp;A: it&#x27;s 10<sup>5</sup>", "Q&A: it's 10^5"),
        ("see https://x.org/a?utm_source=feed&id=3&fbclid=9", "see https://x.org/a?id=3"),
        ("BREAKING: Dam opens (video) | The Irish Times", "Dam opens"),
        ("组图：水库泄洪_新浪财经_新浪网", "水库泄洪"),
        *(
            (text, text)
            for text in (
                "a < b and c > d",
                "What does <b> do?",
                "Sort a List<String>",
                "AT&T; x&copy=1",
                "Opening hours - Leeds",
                "How to apply - by post",
                "Reuters: layoffs ahead",
                "手机设置_无法联网",
            )
        ),
    ],
)
def test_content(text, content):
    assert content_of(text) == content


@pytest.mark.parametrize(
    ("a", "b", "identical"),
    [
        ("Open  NOW", "open now", True),
        ("soft\u00adware", "software", True),
        ("16GB card", "16gb card", True),
        ("10⁵ cells", "105 cells", False),
        ("1½ cups", "11/2 cups", False),
        ("5 MW", "5 mW", False),
        ("see bit.ly/aB3x", "see bit.ly/Ab3X", False),
        ("x = Total;", "x = total;", False),
        ("if x == 1:\n    f(x)\n    g(x)", "if x == 1:\n    f(x)\ng(x)", False),
        ("👨\u200d👩\u200d👧", "👨👩👧", False),
    ],
)
def test_texts_are_identical_only_if_no_meaning_is_folded_away(a, b, identical):
    assert (identity_of(a, fold(a)) == identity_of(b, fold(b))) == identical
