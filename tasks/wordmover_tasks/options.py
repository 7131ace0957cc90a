"""The options of each kind of job, declared once for the Client, the command line and the HTTP API."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from wordmover_engine.dedup.rule import DedupMetric, Keep, Match, Rule
from wordmover_engine.errors import InputError, option
from wordmover_engine.metrics.names import DEFAULT_BLEND, METRICS
from wordmover_engine.models.store import DEFAULT_MODEL, NAME_PATTERN
from wordmover_engine.text.settings import Segmenter, TextSettings, Weights
from wordmover_engine.text.stopwords import DEFAULT_STOPWORDS
from wordmover_tasks.columns import ONE_TEXT, TWO_TEXTS, Expected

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


Metric = Annotated[str, AfterValidator(_known_metric), Field(json_schema_extra={"enum": list(METRICS)})]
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
    def used_metrics(self) -> list[str]:
        raise NotImplementedError


class FittedOptions(MetricOptions):
    statistics_from: Label | None = Field(
        None, description="Reuse the statistics (IDF, topics, variances) of this job."
    )


class _SeveralMetricOptions(FittedOptions):
    metrics: Annotated[
        list[Metric], BeforeValidator(_listed), AfterValidator(lambda names: list(dict.fromkeys(names)))
    ] = Field(["wmd"], min_length=1, max_length=100, description="What to compute; may be given several times.")

    @property
    def used_metrics(self) -> list[str]:
        return self.metrics


class VerdictOptions(MetricOptions):
    match: Match = Field(
        "same", description="Which rows are duplicates: those that say the same, or all that tell of one story or item."
    )
    fast: bool = Field(False, description="Judge by rules alone, without the reader. It finds fewer rewordings.")


class CompareOptions(_SeveralMetricOptions, VerdictOptions):
    passages: Literal["sentence", "paragraph"] | None = Field(None, description="Also match the texts' passages.")


class JobOptions(MetricOptions):
    kind: ClassVar[str]
    texts_per_row: ClassVar[int] = 1

    text_columns: Columns = Field(
        [], max_length=2, description="The column that holds the text; for pairs, give it twice."
    )
    id_column: Label | None = Field(None, description="The column that holds each row's id.")

    @model_validator(mode="after")
    def _one_column_for_each_text(self) -> Self:
        if len(self.text_columns) not in (0, self.texts_per_row) and self.kind != "dedup":
            raise ValueError(f"{option('text_columns')}: {self.kind} takes {self.texts_per_row}")
        return self

    @property
    def expected(self) -> Expected:
        others = (getattr(self, name, None) for name in ("id_column", "group_by", "time_column", "keep_by"))
        return Expected([*self.text_columns, *filter(None, others)], TWO_TEXTS if self.texts_per_row == 2 else ONE_TEXT)


class ScoreOptions(_SeveralMetricOptions, JobOptions):
    kind = "score"
    texts_per_row = 2


class _OneMetricOptions(JobOptions, FittedOptions):
    metric: Metric = Field("wmd", description="What to compare by.")

    @property
    def used_metrics(self) -> list[str]:
        return [self.metric]


class SearchOptions(_OneMetricOptions):
    kind = "search"

    k: int = Field(10, ge=1, le=1000, description="How many texts to find for each query.")


class MatrixOptions(_OneMetricOptions):
    kind = "matrix"


class AlignOptions(_OneMetricOptions):
    kind = "align"
    texts_per_row = 2

    unit: Literal["sentence", "paragraph"] = Field("sentence", description="The passages to match.")


class CalibrateOptions(VerdictOptions):
    metric: DedupMetric = Field("wmd", description="What to compare by.")
    precision: float = Field(0.9, ge=0, le=1, description="The precision that the recommended setting must reach.")
    text_columns: Columns = Field([], max_length=2, description="The two columns that hold the texts.")


class DedupOptions(VerdictOptions, JobOptions):
    kind = "dedup"

    text_columns: Columns = Field(
        [], max_length=100, description="A column to compare. If several are named, every one must agree."
    )
    metric: DedupMetric = Field("wmd", description="What to compare by.")
    threshold: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The largest distance for wmd, else the least similarity. Each metric has a default.",
    )
    guards: bool = Field(True, description="Judge each near pair. Without guards, the threshold alone decides.")
    exhaustive: bool = Field(False, description="Provably find every pair within the threshold; slower.")
    keep: Keep = Field("first", description="Which row of a cluster to keep.")
    keep_by: Label | None = Field(None, description="Among equal rows, keep the one that is highest in this column.")
    group_by: Label | None = Field(None, description="Only rows that agree in this column can be duplicates.")
    time_column: Label | None = Field(None, description="The column that holds each row's time.")
    window: Annotated[str, Field(pattern=DURATION_PATTERN)] | None = Field(
        None, description="Rows further apart in time, such as 3d or 12h, are no duplicates."
    )
    collection: Name | None = Field(None, description="Check against this stored collection, and add the rows to it.")

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        window, keep, time_column, exhaustive = map(option, ("window", "keep", "time_column", "exhaustive"))
        timed = self.window or self.keep == "newest"
        broken = {
            f"{window} and {keep}=newest need {time_column}": timed and not self.time_column,
            f"{window} must be longer than 0": self.window and not seconds_in(self.window),
            f"{exhaustive} applies to the metric wmd only": self.exhaustive and self.metric != "wmd",
            f"a collection takes the metric wmd, without {exhaustive}": self.collection
            and (self.exhaustive or self.metric != "wmd"),
        }
        if problems := [problem for problem, holds in broken.items() if holds]:
            raise ValueError("; ".join(problems))
        return self

    @property
    def used_metrics(self) -> list[str]:
        return [self.metric]

    def rule(self, against: bool = False) -> Rule:
        window = seconds_in(self.window) if self.window else None
        return Rule(
            self.metric, self.threshold, self.guards, self.exhaustive, self.keep, window, against, self.match, self.fast
        )


JOB_KINDS: dict[str, type[JobOptions]] = {
    options.kind: options for options in (ScoreOptions, DedupOptions, SearchOptions, MatrixOptions, AlignOptions)
}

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
