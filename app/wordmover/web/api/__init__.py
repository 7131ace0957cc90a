"""The routes of the HTTP API. None takes a path or an address on the server."""

from fastapi import APIRouter

from wordmover.web import errors
from wordmover.web.api import collections, jobs, results, reviewing, submitting

router = APIRouter(prefix="/v1", responses=errors.DOCUMENTED)
for module in (submitting, jobs, results, reviewing, collections):
    router.include_router(module.router)
