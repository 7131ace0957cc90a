"""The only use of the model hub."""

from functools import cache
from pathlib import Path

from wordmover_engine.errors import DownloadFailed, ModelError, option

_USE_A_FOLDER = "give the encoder as a folder"


def download(repository: str, revision: str | None, file: str, otherwise: str) -> Path:
    """The file from the hub's cache, fetched with a progress bar if need be. `otherwise` is the way to do without."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise DownloadFailed(
            f"cannot download {repository} from huggingface.co ({type(error).__name__}). Go online and run "
            "`wordmover models prepare`, set HF_ENDPOINT to a mirror, copy WORDMOVER_CACHE from a machine "
            f"that has the model, or {otherwise}"
        ) from error


def download_if_there(repository: str, revision: str | None, file: str) -> Path | None:
    """None if the hub answers that it has no such file."""
    from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

    try:
        return download(repository, revision, file, _USE_A_FOLDER)
    except DownloadFailed as error:
        # The client wraps a mirror's bare 404 in an error of its own.
        for cause in (error.__cause__, error.__cause__ and error.__cause__.__cause__):
            if isinstance(cause, RepositoryNotFoundError) or (
                isinstance(cause, HfHubHTTPError) and cause.response.status_code == 404
            ):
                return None
        raise


@cache
def commit_of(repository: str, revision: str | None) -> str:
    """Without a network, the one that was last fetched."""
    if config := download_if_there(repository, revision, "config.json"):
        return config.parent.name
    raise ModelError(f"{option('encoder')}: there is no folder {repository!r}, and no such model on the hub")
