"""Word weights from general text. Each model stores a copy, so no library upgrade changes its scores."""

from pathlib import Path

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Doubles

RAREST = 1e-7
LIGHTEST = 0.05
# Word lists leave symbols out, yet they are far from rare.
_SYMBOL_FREQUENCY = 2e-3
_SYMBOLS = "%‰$€£¥+=<>×÷°"


def weight_of(frequencies: Doubles) -> Doubles:
    weights: Doubles = np.maximum(-np.log(10 * np.maximum(frequencies, RAREST)), LIGHTEST)
    return weights


def write_weights(folder: Path) -> None:
    import wordfreq

    frequencies = {
        word: frequency
        for language in ("en", "zh")
        for word, frequency in wordfreq.get_frequency_dict(language).items()
        if frequency > RAREST and word.isascii() == (language == "en")
    }
    # The lists hold all numbers of one length as a single entry.
    frequencies |= {str(number): wordfreq.word_frequency(str(number), "en") for number in range(10_000)}
    frequencies |= dict.fromkeys(_SYMBOLS, _SYMBOL_FREQUENCY)
    keys = strings.keys_of(strings.pack(list(frequencies)))
    order = np.argsort(keys)
    weights = weight_of(np.array(list(frequencies.values())))
    np.save(folder / "weight_keys.npy", keys[order])
    np.save(folder / "weights.npy", weights[order].astype(np.float32))
