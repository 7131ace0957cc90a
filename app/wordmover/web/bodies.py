"""The bodies of requests and responses. Options are the models that the Client uses."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from wordmover_engine.dedup.rule import MatchMode
from wordmover_tasks.kinds.kind import JobKind
from wordmover_tasks.options import CompareOptions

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


class DecisionBody(Body):
    row: RowNumber


class ResultPage(BaseModel):
    rows: list[dict[str, Any]]
    next: int | None = Field(description="The `after` of the next page; null on the last.")
