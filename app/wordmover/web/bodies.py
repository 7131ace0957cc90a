"""The bodies of requests and responses. Options are the models that the Client uses."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from wordmover_engine.dedup.rule import Match
from wordmover_tasks.options import (
    AlignOptions,
    CompareOptions,
    DedupOptions,
    MatrixOptions,
    ScoreOptions,
    SearchOptions,
)

Rows = Annotated[
    list[Any], Field(description="Each a text, a list of the texts with an optional id first, or an object.")
]
RowNumber = Annotated[int, Field(ge=1, lt=2**31, description="The row's number in the input, from 1.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class JobBody(Body):
    rows: Rows
    reference: Rows | None = Field(None, description="The corpus to check against, or to fit statistics on.")


class ScoreBody(JobBody):
    options: ScoreOptions = Field(default_factory=ScoreOptions)


class DedupBody(JobBody):
    options: DedupOptions = Field(default_factory=DedupOptions)


class SearchBody(JobBody):
    reference: Rows = Field(description="The corpus to search.")
    options: SearchOptions = Field(default_factory=SearchOptions)


class MatrixBody(JobBody):
    options: MatrixOptions = Field(default_factory=MatrixOptions)


class AlignBody(JobBody):
    options: AlignOptions = Field(default_factory=AlignOptions)


JOB_BODIES = {"score": ScoreBody, "dedup": DedupBody, "search": SearchBody, "matrix": MatrixBody, "align": AlignBody}


class CompareBody(Body):
    text_a: str
    text_b: str
    reference: Rows | None = Field(None, description="The corpus to fit statistics on.")
    options: CompareOptions = Field(default_factory=CompareOptions)


class RecutBody(Body):
    threshold: float | None = Field(None, ge=0, le=1)
    match: Match | None = None


class DecisionBody(Body):
    row: RowNumber


class ResultPage(BaseModel):
    rows: list[dict[str, Any]]
    next: int | None = Field(description="The `after` of the next page; null on the last.")
