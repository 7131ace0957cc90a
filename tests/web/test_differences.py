from hypothesis import given
from hypothesis import strategies as st

from wordmover.web import differences

TEXTS = st.lists(
    st.sampled_from(["The cat sat. ", "It rained all day long. ", "雨停了。", "a + b ", "\n", "A ", "5.5 "]),
    max_size=60,
).map("".join)


def marks(stretches):
    return [[run.text for stretch in stretches for run in stretch[side] if run.differs] for side in (0, 1)]


@given(TEXTS, TEXTS)
def test_every_word_of_both_texts_is_shown(left, right):
    stretches = differences.between(left, right)
    for side, text in enumerate((left, right)):
        shown = "".join(run.text for stretch in stretches for run in stretch[0 if stretch.equal else side])
        assert "".join(shown.split()) == "".join(text.split())


def test_case_and_script_are_marked_only_where_nothing_else_differs():
    assert marks(differences.between("請問 Where is it?", "请问 where was it")) == [["is", "?"], ["was"]]
    assert marks(differences.between("a 5 MW plant", "a 5 mW plant")) == [["MW"], ["mW"]]


@given(TEXTS, st.integers(1, 300))
def test_folding_loses_nothing(text, size):
    runs = differences.marked(text, "The cat").left
    assert "".join(run.text for part in differences.parted(runs, size) for run in part) == "".join(
        run.text for run in runs
    )
