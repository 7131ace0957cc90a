"""A batch of texts, with each of its representations worked out when first asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wordmover_engine import strings
from wordmover_engine.arrays import Array, Floats
from wordmover_engine.bags import Bags, bag_tokens
from wordmover_engine.encoders.encoder import Encoder
from wordmover_engine.encoders.own import load_encoder
from wordmover_engine.metrics.table import DEFAULT_BLEND
from wordmover_engine.models.model import Model
from wordmover_engine.text.settings import TextSettings
from wordmover_engine.text.tokens import Tokens, tokenise
from wordmover_engine.transport.wmd import Workspace, workspace_for

# A NumPy array or a SciPy CSR array, with a row for each text.
Matrix = Any
Statistics = Mapping[str, Array]


@dataclass(frozen=True)
class Context:
    """All that a score depends on, besides the two texts."""

    model: Model
    settings: TextSettings = field(default_factory=TextSettings)
    statistics: Statistics = field(default_factory=dict)
    blend: tuple[float, float, float] = DEFAULT_BLEND
    # Pinned; else the default.
    encoder_name: str | None = None

    @property
    def encoder(self) -> Encoder:
        return load_encoder(self.model.store, self.encoder_name)


class Batch:
    def __init__(
        self, texts: Sequence[str], context: Context, tokens: Tokens | None = None, encoded: Floats | None = None
    ) -> None:
        self.texts, self.context, self.encoded = texts, context, encoded
        self._tokens = tokens
        self._derived: dict[str, Any] = {}

    @cached_property
    def tokens(self) -> Tokens:
        return self._tokens or tokenise(self.texts, self.context.settings, self.context.model.knows)

    @cached_property
    def bags(self) -> Bags:
        return bag_tokens(self.tokens, self.context.model, self.context.settings)

    @cached_property
    def workspace(self) -> Workspace:
        return workspace_for(self.bags)

    def derived[Value](self, name: str, derive: Callable[[Batch], Value]) -> Value:
        if name not in self._derived:
            self._derived[name] = derive(self)
        value: Value = self._derived[name]
        return value

    def by_word(self, name: str, keys: str, unseen: float) -> Array:
        """A statistic that has a row for each word of the fitted texts, rearranged for this batch's words."""
        statistics = self.context.statistics
        found = strings.find(statistics[keys], self.tokens.keys)
        values = np.full((len(found), *statistics[name].shape[1:]), unseen, np.float64)
        values[found >= 0] = statistics[name][found[found >= 0]]
        return values
