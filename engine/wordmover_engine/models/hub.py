"""The only use of the model hub."""

from pathlib import Path

from wordmover_engine.errors import DownloadFailed


def download(repository: str, revision: str, file: str, otherwise: str) -> Path:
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
