"""Timing commands and calls, and installations to time them on."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.rig.servers import ROOT, Postgres, Redis
from tests.rig.site import Site
from wordmover_engine.metrics.batch import Context
from wordmover_engine.models.default import build_default
from wordmover_engine.models.model import load_model
from wordmover_tasks.settings import Settings


class Measured(NamedTuple):
    """`megabytes` is the peak of all processes involved, with shared pages counted once, and `largest` of any one."""

    seconds: float
    megabytes: float
    largest: float

    def __str__(self):
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB"


def default_context():
    store = Settings.from_environment().models
    return Context(load_model(store, build_default(store)))


def _memory(roots):
    """Each process's share of the memory, and all that it has resident."""
    found = [(0, 0)]
    for root in roots:
        with suppress(psutil.Error):
            for process in (psutil.Process(root), *psutil.Process(root).children(recursive=True)):
                with suppress(psutil.Error):
                    memory = process.memory_full_info()
                    found.append((memory.pss / 2**20, memory.rss / 2**20))
    return found


def measure(call, roots=None):
    """Times `call`, and samples the memory of the process trees in `roots`, which `call` may extend."""
    roots, done, peaks = [os.getpid()] if roots is None else roots, threading.Event(), [0.0, 0.0]

    def sample():
        shares, residents = zip(*_memory(roots), strict=True)
        peaks[:] = max(peaks[0], sum(shares)), max(peaks[1], *residents)

    def keep_sampling():
        pause = 0.05
        while not done.wait(pause):
            sample()
            pause = min(1.3 * pause, 1.0)

    threading.Thread(target=keep_sampling, daemon=True).start()
    started = time.perf_counter()
    call()
    seconds = time.perf_counter() - started
    done.set()
    sample()
    return Measured(seconds, *peaks)


def command(*arguments, site=None, repeat=1, alone=False):
    """From process start to exit; with `repeat`, the median. Unless `alone`, a site's workers count too."""

    def once():
        roots = [process.popen.pid for process in site.processes] if site and not alone else []

        def run():
            process = subprocess.Popen(
                list(map(str, arguments)),
                env=site and site.environment,
                cwd=ROOT,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            roots.append(process.pid)
            if process.wait():
                errors.seek(0)
                raise RuntimeError(errors.read().decode()[-2000:])

        with tempfile.TemporaryFile() as errors:
            return measure(run, roots)

    return sorted(once() for _ in range(repeat))[repeat // 2]


def python_of(peer):
    """Those that are built on an older tokenizers have an environment of their own."""
    return Path(sys.prefix) / "peers/bin/python" if peer.startswith(("semhash", "transformers")) else sys.executable


def peer(name, *arguments, repeat=1):
    return command(python_of(name), "-m", f"benchmarks.peers.{name}", *arguments, repeat=repeat)


def answer_of(name, *arguments, given):
    """From a peer that reads JSON and prints JSON."""
    started = [python_of(name), "-m", f"benchmarks.peers.{name}", *map(str, arguments)]
    return json.loads(
        subprocess.run(started, cwd=ROOT, input=json.dumps(given), stdout=subprocess.PIPE, text=True, check=True).stdout
    )


def best_of(call, repeat=3):
    """The seconds that a call in this process takes at best."""
    times = []
    for _ in range(repeat):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


@contextmanager
def installation(workers=(), database="postgresql"):
    """Embedded on SQLite, or with a Celery worker for each number of processes in `workers`."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        broker = stack.enter_context(Redis()).url if workers else ""
        url = stack.enter_context(Postgres()).new_database() if workers and database == "postgresql" else None
        site = stack.enter_context(Site(folder, url, broker))
        site.run("models", "prepare")
        for processes in workers:
            site.worker(processes)
        yield site


def write_jsonl(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def pair_rows(pairs):
    return ({"text_a": pair[0], "text_b": pair[1]} for pair in pairs)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def run_parts(parts, arguments):
    """Runs the functions that the command line names, or all."""
    arguments.add_argument("parts", nargs="*", help=f"any of: {', '.join(part.__name__ for part in parts)}")
    options = arguments.parse_args()
    for part in parts:
        if not options.parts or part.__name__ in options.parts:
            print(f"\n{part.__name__}: {part.__doc__}", flush=True)
            part(options.data.resolve())
