"""The pages. They are rendered here, and their buttons call the API."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from wordmover.web.pages import collections, comparing, jobs, reviewing, starting

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)
for module in (jobs, starting, reviewing, comparing, collections):
    router.include_router(module.router)
