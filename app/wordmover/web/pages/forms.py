"""Reading a posted form."""

from fastapi import Request
from starlette.datastructures import FormData, UploadFile

from wordmover_tasks import limits


async def form_of(request: Request) -> FormData:
    """A text may be as long as the request, so that the page itself can say what the limit is."""
    return await request.form(max_part_size=limits.MESSAGE_BYTES)


def texts_in(form: FormData, name: str) -> list[str]:
    """The filled ones. A browser sends each line break as two characters."""
    return [value.replace("\r\n", "\n") for value in form.getlist(name) if isinstance(value, str) and value]


def text_in(form: FormData, name: str) -> str:
    return next(iter(texts_in(form, name)), "")


def files_in(form: FormData, name: str) -> list[UploadFile]:
    return [value for value in form.getlist(name) if isinstance(value, UploadFile) and value.filename]
