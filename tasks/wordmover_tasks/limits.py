"""The stated limits on input. docs/production.md lists them."""

from collections.abc import Callable

from wordmover_engine.errors import InputError
from wordmover_engine.text.splitting import Unit, split

TEXT_CHARACTERS = 1_000_000
ID_CHARACTERS = 500
VECTOR_DIMENSIONS = 8192
OTHER_COLUMNS_BYTES = 4_000_000
ROWS = 20_000_000
CORPUS_CHARACTERS = 1_000_000_000
# For a job that each of its processes holds whole: a search, or a dedup that searches a whole corpus or collection.
CORPUS_ROWS = 5_000_000
MATRIX_ROWS = 1_000
PIECE_SEARCH_CHARACTERS = 1_000_000
# Every passage of a text is searched for in the other, so the cost grows with the product of their sizes.
ALIGNED_BYTES_SQUARED = 400_000**2
ALIGNED_PASSAGES_SQUARED = 5_000**2
MESSAGE_BYTES = 64 * 2**20
UPLOAD_BYTES = 512 * 2**20
FILE_BYTES = 8 * 2**30
LINE_BYTES = 16 * 2**20
# For formats that can only be read whole: xlsx and JSON arrays.
WHOLE_FILE_BYTES = 2**30
# In one call of lookup or search, and of remove.
QUESTIONS = 10_000
REMOVED_IDS = 1_000_000
# Each process holds an index of them all.
TEST_ITEMS, TEST_BYTES = 1_000_000, 50_000_000
CALIBRATION_PAIRS = 200_000


def check_alignable(text_a: str, text_b: str, unit: Unit, where: str) -> None:
    if len(text_a) * len(text_b) <= ALIGNED_PASSAGES_SQUARED:
        return
    measures: tuple[tuple[Callable[[str], int], int, str], ...] = (
        (lambda text: len(text.encode()), ALIGNED_BYTES_SQUARED, "bytes"),
        (lambda text: len(split(text, unit)), ALIGNED_PASSAGES_SQUARED, f"{unit}s"),
    )
    for measure, limit, name in measures:
        if (first := measure(text_a)) * (second := measure(text_b)) > limit:
            raise InputError(
                f"{where} have {first:,} by {second:,} {name}, and the limit for matching passages is "
                f"{limit**0.5:,.0f} by {limit**0.5:,.0f}; cut the texts into chapters"
            )
