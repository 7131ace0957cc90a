"""The bodies of requests and responses. Options are the models that the Client uses."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from wordmover.questions import QuestionKeywords
from wordmover_db.reviewing.records import Action
from wordmover_engine.dedup.rule import MatchMode
from wordmover_tasks import limits
from wordmover_tasks.kinds.kind import JobKind
from wordmover_tasks.kinds.search import MOST_FOUND
from wordmover_tasks.options import DURATION_PATTERN, CompareOptions

Rows = Annotated[
    list[Any], Field(description="Each a text, a list of the texts with an optional id first, or an object.")
]
RowNumber = Annotated[int, Field(ge=1, lt=2**31, description="The row's number in the input, from 1.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def body_of(kind: JobKind[Any]) -> type[Body]:
    """Over HTTP, the second input of every kind is called `reference`."""
    second = kind.second_input
    return create_model(
        f"{kind.name.title()}Body",
        __base__=Body,
        rows=Rows,
        reference=(Rows, Field(description=second.purpose))
        if second.required
        else (Rows | None, Field(None, description=second.purpose)),
        options=(kind.options, Field(default_factory=kind.options)),
    )


class CompareBody(Body):
    text_a: str
    text_b: str
    reference: Rows | None = Field(None, description="The corpus to fit statistics on.")
    options: CompareOptions = Field(default_factory=CompareOptions)


class RecutBody(Body):
    threshold: float | None = Field(None, ge=0, le=1)
    match: MatchMode | None = None


class RowBody(Body):
    row: RowNumber


class DecisionBody(RowBody):
    action: Action
    of: int | None = Field(None, gt=-(2**31), lt=2**31, description="The other row; by default, the one kept for it.")


class ResultPage(BaseModel):
    rows: list[dict[str, Any]]
    next: int | None = Field(description="The `after` of the next page; null on the last.")


class QuestionBody(Body):
    text: str | dict[str, Any] | None = Field(None, description="A text, or a record with the collection's columns.")
    texts: list[str | dict[str, Any]] | None = Field(None, max_length=limits.QUESTIONS, description="Many of them.")
    group: Any = None
    time: str | float | None = Field(None, description="By default, now.")
    vector: list[float] | None = None

    @model_validator(mode="after")
    def _one_or_many(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError("give either text or texts")
        return self

    @property
    def asked(self) -> list[Any]:
        return [self.text] if self.texts is None else self.texts

    @property
    def keywords(self) -> QuestionKeywords:
        return {"group": self.group, "time": self.time, "vector": self.vector}


class NearestBody(QuestionBody):
    k: int = Field(10, ge=1, le=MOST_FOUND)


class LookupAnswer(BaseModel):
    match: dict[str, Any] | None = Field(None, description="For `text`.")
    matches: list[dict[str, Any] | None] = Field([], description="For `texts`.")


class SearchAnswer(BaseModel):
    rows: list[dict[str, Any]] = Field([], description="For `text`.")
    results: list[list[dict[str, Any]]] = Field([], description="For `texts`.")


class RemoveBody(Body):
    ids: list[str | int]


class ExpireBody(Body):
    older_than: str = Field(pattern=DURATION_PATTERN, description="Such as 30d or 12h.")
