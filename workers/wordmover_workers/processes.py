"""Telling whether the process behind a lease on this machine still lives."""

import os


def is_alive(lease_holder: str) -> bool:
    try:
        os.kill(int(lease_holder.rpartition("/")[2]), 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        return True
    return True
