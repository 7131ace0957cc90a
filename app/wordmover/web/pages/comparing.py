"""The page that explains one pair."""

from typing import NamedTuple

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from wordmover import flow_picture
from wordmover.client import Client
from wordmover.job_status import JobStatus
from wordmover.web import differences, wording
from wordmover.web.pages.forms import form_of, text_in
from wordmover.web.parameters import TheClient, TheDedupJob
from wordmover.web.rendering import render
from wordmover_engine.dedup.rule import Rule
from wordmover_engine.errors import InputError, NotFound, WordmoverError
from wordmover_engine.reports import Comparison
from wordmover_tasks import limits
from wordmover_tasks.options import TextOptions

router = APIRouter()
# Of the flow, in the units of its picture.
_LINE_HEIGHT = 28
# Unrelated texts lie about this far apart.
_FARTHEST = 1.4
_SHARED_OPTIONS = ("match", "fast", *TextOptions.model_fields)


class Flow(NamedTuple):
    """The words of each text stand one below another, so that any number of them fits a phone."""

    height: float
    labels: list[tuple[str, float, bool]]
    lines: list[tuple[float, float, flow_picture.Line]]
    omitted: int


def _upright(comparison: Comparison) -> Flow:
    picture = flow_picture.lay_out(comparison)
    sides = {top: [label.x for label in picture.labels if label.top == top] for top in (True, False)}
    height = _LINE_HEIGHT * max(map(len, sides.values()))
    y = {
        (top, x): round((at + 0.5) * height / len(side), 1) for top, side in sides.items() for at, x in enumerate(side)
    }
    labels = [(label.text, y[label.top, label.x], label.top) for label in picture.labels]
    lines = [(y[True, line.source_x], y[False, line.target_x], line) for line in picture.lines]
    return Flow(height, labels, lines, picture.omitted)


def _can_be_matched(text_a: str, text_b: str) -> bool:
    try:
        limits.check_alignable(text_a, text_b, "sentence", "the texts")
    except InputError:
        return False
    return True


def _explained(client: Client, text_a: str, text_b: str, job: JobStatus | None = None) -> str:
    """Two rows of a job are judged by its options."""
    values = {"text_a": text_a, "text_b": text_b, "job": job}
    options = {name: value for name, value in job.options.items() if name in _SHARED_OPTIONS} if job else {}
    if (longest := max(len(text_a), len(text_b))) > limits.TEXT_CHARACTERS:
        error = f"A text has {longest:,} characters, and the limit is {limits.TEXT_CHARACTERS:,}."
        return render("compare.html", error=error, **values)
    is_short = differences.is_short(text_a, text_b)
    by_passages = (
        not is_short
        and not differences.keeps_its_lines(max(text_a, text_b, key=len))
        and _can_be_matched(text_a, text_b)
    )
    try:
        comparison = client.compare(text_a, text_b, passages="sentence" if by_passages else None, **options)
    except WordmoverError as error:
        return render("compare.html", error=wording.in_labels(error), **values)
    return render(
        "compare.html",
        comparison=comparison,
        stretches=differences.matched(comparison.passages)
        if comparison.passages
        else differences.between(text_a, text_b),
        flow=_upright(comparison) if is_short and comparison.flow else None,
        scale={"threshold": Rule().max_distance(1.0), "farthest": _FARTHEST},
        **values,
    )


@router.get("/compare")
def compare_form() -> str:
    return render("compare.html", text_a="", text_b="")


@router.post("/compare")
async def compare(client: TheClient, request: Request) -> str:
    """A POST, so that texts stay out of addresses and logs."""
    form = await form_of(request)
    return await run_in_threadpool(_explained, client, text_in(form, "text_a"), text_in(form, "text_b"))


@router.get("/jobs/{job_id}/pairs/{row}/{other}")
def compare_rows(client: TheClient, job: TheDedupJob, row: int, other: int) -> str:
    texts = job.rows_at([each for each in (row, other) if abs(each) < 2**31])
    if missing := {row, other} - texts.keys():
        raise NotFound(f"job {job.id} has no row {missing.pop()}")
    return _explained(client, texts[row][1], texts[other][1], job.status())
