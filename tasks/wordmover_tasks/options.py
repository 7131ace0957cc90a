"""The options that kinds of jobs share. Each is declared once, for the Client, the command line and the HTTP API."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from wordmover_engine.dedup.rule import MatchMode
from wordmover_engine.errors import InputError, option
from wordmover_engine.metrics.table import DEFAULT_BLEND, METRICS, DedupMetric, Metric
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


class TextOptions(BaseModel):
    """How texts become bags."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    model: Name = Field(DEFAULT_MODEL, description="The word vectors to use.")
    weights: Weights = Field("idf", description="A word's mass: by its rarity in general text, or by count.")
    segmenter: Segmenter = Field("rjieba", description="How texts are cut into words.")
    stopwords: Literal["none", "default"] | list[Label] = Field(
        "none", description="Words to leave out; negations always stay."
    )
    user_dict: list[Label] = Field([], description="Terms to keep whole.")

    def text_settings(self) -> TextSettings:
        named = {"none": frozenset[str](), "default": DEFAULT_STOPWORDS}
        stopwords = named[self.stopwords] if isinstance(self.stopwords, str) else frozenset(self.stopwords)
        return TextSettings(self.segmenter, self.weights, stopwords, tuple(self.user_dict))


class MetricOptions(TextOptions):
    blend: tuple[Share, Share, Share] = Field(
        DEFAULT_BLEND, description="The weights of WMD, character overlap and the encoder in `combined`."
    )

    @model_validator(mode="after")
    def _blend_has_weight(self) -> Self:
        if not sum(self.blend):
            raise ValueError(f"{option('blend')}: at least one weight must be above 0")
        return self

    @property
    def used_metrics(self) -> list[Metric]:
        raise NotImplementedError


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


class JobOptions(MetricOptions):
    # The columns of a row that is given as a bare text or tuple.
    bare: ClassVar[tuple[str, ...]] = ONE_TEXT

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


class OneMetricOptions(JobOptions, FittedOptions):
    metric: MetricName = Field("wmd", description="What to compare by.")

    @property
    def used_metrics(self) -> list[Metric]:
        return [METRICS[self.metric]]


Options = TypeVar("Options", bound=BaseModel)


def parse(declared: type[Options], given: Mapping[str, Any]) -> Options:
    """Check options, and report all their problems in one line."""
    try:
        return declared.model_validate(given)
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
