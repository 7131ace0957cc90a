"""The options that kinds of jobs share. Each is declared once, for the Client, the command line and the HTTP API."""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.errors import InputError, option
from wordmover_engine.metrics.table import BERT_COSINE, DEFAULT_BLEND, METRICS, DedupMetric, Metric
from wordmover_engine.models.store import DEFAULT_MODEL, NAME_PATTERN
from wordmover_engine.text.settings import Segmenter, TextSettings, Weights
from wordmover_engine.text.stopwords import DEFAULT_STOPWORDS
from wordmover_tasks.reading.columns import ONE_TEXT, Expected

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
DURATION_PATTERN = r"^[0-9]{1,6}(\.[0-9]{1,3})?[smhdw]$"


def seconds_in(duration: str) -> float:
    if not re.fullmatch(DURATION_PATTERN, duration):
        raise InputError(f"{duration!r} is no duration; write one such as 90m, 12h or 3d")
    return float(duration[:-1]) * _SECONDS[duration[-1]]


def age_of(duration: str | timedelta) -> timedelta:
    """No more than a date can go back."""
    return timedelta(seconds=min(seconds_in(duration), 1e10)) if isinstance(duration, str) else duration


def _known_metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"unknown metric {name[:40]!r}; choose from {', '.join(METRICS)}")
    return name


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


MetricName = Annotated[str, AfterValidator(_known_metric), Field(json_schema_extra={"enum": list(METRICS)})]
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Label = Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=200)]
Columns = Annotated[list[Label], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=100)]


# The context in which options are checked once their collection's have been filled in.
COMPLETE = {"complete": True}


class BaseOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @property
    def used_metrics(self) -> list[Metric]:
        return []

    @property
    def word_model(self) -> str:
        """Its queue is the job's."""
        return DEFAULT_MODEL

    @property
    def own_encoder(self) -> str | None:
        return None


class TextOptions(BaseOptions):
    """How texts become bags."""

    model: Name = Field(DEFAULT_MODEL, description="The word vectors to use.")
    weights: Weights = Field("idf", description="A word's mass: by its rarity in general text, or by count.")
    segmenter: Segmenter = Field("rjieba", description="How texts are cut into words.")
    stopwords: Literal["none", "default"] | list[Label] = Field(
        "none", description="Words to leave out; negations always stay."
    )
    user_dict: list[Label] = Field([], description="Terms to keep whole.")

    @property
    def word_model(self) -> str:
        return self.model

    def text_settings(self) -> TextSettings:
        named = {"none": frozenset[str](), "default": DEFAULT_STOPWORDS}
        stopwords = named[self.stopwords] if isinstance(self.stopwords, str) else frozenset(self.stopwords)
        return TextSettings(self.segmenter, self.weights, stopwords, tuple(self.user_dict))


class MetricOptions(TextOptions):
    blend: tuple[Share, Share, Share] = Field(
        DEFAULT_BLEND, description="The weights of WMD, character overlap and the encoder in `combined`."
    )

    encoder: Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=1000)] | None = Field(
        None, description="A sentence encoder for bert_* and combined: a repository on the hub, or a folder."
    )

    @model_validator(mode="before")
    @classmethod
    def _vectors_imply_a_metric(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, Mapping) or (given.get("collection") and not info.context):
            return given
        name = "metrics" if "metrics" in cls.model_fields else "metric"
        return {name: BERT_COSINE.name, **given} if given.get("encoder") or given.get("vector_column") else given

    @model_validator(mode="after")
    def _metric_options_agree(self, info: ValidationInfo) -> Self:
        if not sum(self.blend):
            raise ValueError(f"{option('blend')}: at least one weight must be above 0")
        if self.encoder and self.is_final(info) and not any(metric.uses_encoder for metric in self.used_metrics):
            raise ValueError(f"{option('encoder')} applies to the metrics bert_* and combined")
        return self

    def is_final(self, info: ValidationInfo) -> bool:
        """False while a collection may still fill in some."""
        return bool(info.context) or not getattr(self, "collection", None)

    @property
    def own_encoder(self) -> str | None:
        return self.encoder


class FittedOptions(MetricOptions):
    statistics_from: Label | None = Field(
        None, description="Reuse the statistics (IDF, topics, variances) of this job."
    )


class SeveralMetricOptions(FittedOptions):
    metrics: Annotated[
        list[MetricName], BeforeValidator(_listed), AfterValidator(lambda names: list(dict.fromkeys(names)))
    ] = Field(["wmd"], min_length=1, max_length=100, description="What to compute; may be given several times.")

    @property
    def used_metrics(self) -> list[Metric]:
        return [METRICS[name] for name in self.metrics]


class VerdictOptions(MetricOptions):
    match: MatchMode = Field(
        "same", description="Which rows are duplicates: those that say the same, or all that tell of one story or item."
    )
    fast: bool = Field(False, description="Judge by rules alone, without the reader. It finds fewer rewordings.")


class CompareOptions(SeveralMetricOptions, VerdictOptions):
    passages: Literal["sentence", "paragraph"] | None = Field(None, description="Also match the texts' passages.")


class CalibrateOptions(VerdictOptions):
    metric: DedupMetric = Field("wmd", description="What to compare by.")
    precision: float = Field(0.9, ge=0, le=1, description="The precision that the recommended setting must reach.")
    text_columns: Columns = Field([], max_length=2, description="The two columns that hold the texts.")

    @property
    def used_metrics(self) -> list[Metric]:
        return [METRICS[self.metric]]


class JobOptions(BaseOptions):
    # The columns of a row that is given as a bare text or tuple.
    bare: ClassVar[tuple[str, ...]] = ONE_TEXT
    # Some encoders have a prompt for queries.
    asks_queries: ClassVar[bool] = False

    text_columns: Columns = Field([], description="The column that holds the text; for pairs, give it twice.")
    id_column: Label | None = Field(None, description="The column that holds each row's id.")

    @model_validator(mode="after")
    def _one_column_for_each_text(self) -> Self:
        if len(self.text_columns) not in (0, len(self.bare)) and not self.expected.whole_records:
            raise ValueError(f"{option('text_columns')}: this takes {len(self.bare)}")
        return self

    @property
    def expected(self) -> Expected:
        return Expected(self.text_columns, self.bare, self.id_column)

    @property
    def expected_of_the_reference(self) -> Expected:
        """A second input is always a corpus, and none of its rows is dropped."""
        own = self.expected
        texts, optional = () if own.pairs else own.texts, [*own.texts, own.id or ""]
        return replace(own, texts=texts, bare=ONE_TEXT, keep_by=None, vectors=own.vectors[:1], optional=optional)

    @property
    def encodes(self) -> bool:
        """Whether workers must make its vectors."""
        return any(metric.uses_encoder for metric in self.used_metrics) and not self.expected.vectors


class VectorOptions(JobOptions, MetricOptions):
    vector_column: Columns = Field(
        [], description="The column that holds your own vectors, in place of an encoder; for pairs, give it twice."
    )

    @model_validator(mode="after")
    def _vectors_are_used(self, info: ValidationInfo) -> Self:
        name, metrics = option("vector_column"), self.used_metrics
        if len(self.vector_column) not in (0, len(self.bare)):
            raise ValueError(f"{name}: this takes {len(self.bare)}")
        if self.vector_column and self.encoder:
            raise ValueError(f"choose either {name} or {option('encoder')}")
        fits = any(metric.encodes_texts for metric in metrics) and not any(metric.encodes_pieces for metric in metrics)
        if self.vector_column and self.is_final(info) and not fits:
            raise ValueError(f"{name} applies to the metrics bert_* and combined, except bert_wmd")
        return self

    @property
    def expected(self) -> Expected:
        return replace(super().expected, vectors=self.vector_column)


class OneMetricOptions(FittedOptions):
    metric: MetricName = Field("wmd", description="What to compare by.")

    @property
    def used_metrics(self) -> list[Metric]:
        return [METRICS[self.metric]]


class CollectionOptions(VectorOptions):
    """Of the kinds of jobs that can work on a collection."""

    collection: Name | None = None
    group_by: Label | None = Field(None, description="Only rows that agree in this column are compared.")
    time_column: Label | None = Field(None, description="The column that holds each row's time.")
    window: Annotated[str, Field(pattern=DURATION_PATTERN)] | None = Field(
        None, description="Rows further apart in time, such as 3d or 12h, are not compared."
    )
    # Columns that the collection remembered, and that this input need not have.
    _optional: Collection[str] = ()

    @model_validator(mode="after")
    def _window_has_times(self, info: ValidationInfo) -> Self:
        if self.window and self.is_final(info) and not self.time_column:
            raise ValueError(f"{option('window')} needs {option('time_column')}")
        if self.window and not seconds_in(self.window):
            raise ValueError(f"{option('window')} must be longer than 0")
        return self

    @property
    def window_seconds(self) -> float | None:
        return seconds_in(self.window) if self.window else None

    @property
    def expected(self) -> Expected:
        return replace(super().expected, group=self.group_by, time=self.time_column, optional=self._optional)

    def doing_without(self, *columns: str | None) -> Self:
        self._optional = [column for column in columns if column]
        return self


def parse[Options: BaseModel](declared: type[Options], given: Mapping[str, Any], context: object = None) -> Options:
    """Check options, and report all their problems in one line."""
    try:
        return declared.model_validate(given, context=context)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:10]:
            name = str(problem["loc"][0])[:60] if problem["loc"] else ""
            if problem["type"] == "extra_forbidden":
                problems.append(f"{name}: unknown option{suggestion(name, declared.model_fields)}")
            else:
                problems.append(f"{option(name)}: " * bool(name) + problem["msg"].removeprefix("Value error, "))
        raise InputError("; ".join(problems), "options") from None


def suggestion(name: str, known: Collection[str]) -> str:
    return "".join(f" (did you mean {nearest}?)" for nearest in difflib.get_close_matches(name, known, 1))
