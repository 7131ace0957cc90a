"""Runs the manual: every `console`, `python` and `sql` block. Blocks marked `sh` need a terminal of their own."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tests.rig.servers import ROOT
from tests.rig.site import Site
from wordmover.cli import cli
from wordmover_db.schema import Base
from wordmover_tasks.kinds import all_kinds

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DECIMAL = r"\d+\.\d+"
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def shows(printed, shown):
    """The model's last digits differ between processors, and job ids between runs."""
    printed, shown = (re.sub(r"\b[\da-f]{16}\b", "", text) for text in (printed, shown))
    words, numbers = re.split(DECIMAL, shown), list(map(float, re.findall(DECIMAL, shown)))
    found = re.search(rf"\s*({DECIMAL})\s*".join(r"\s*".join(map(re.escape, part.split())) for part in words), printed)
    return bool(found) and list(map(float, found.groups())) == pytest.approx(numbers, abs=0.015)


def test_an_example_that_shows_another_figure_fails():
    assert shows("wmd  0.1312\nnot duplicates", "wmd 0.1304")
    assert not shows("wmd  0.1312", "wmd  0.1812")
    assert not shows("wmd  0.1312", "wcd  0.1312")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page.read_text(), "(?:console|python)")], ids=lambda page: page.name
)
def test_the_examples_run_and_print_what_they_show(page, tmp_path, request):
    text = page.read_text()
    broker = request.getfixturevalue("redis").url if "send_task" in text else ""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with Site(tmp_path, broker_url=broker) as site:
        if broker:
            site.worker()
        environment = site.environment | {"PATH": f"{Path(sys.executable).parent}:{site.environment['PATH']}"}
        if "curl" in text:
            environment["API"] = str(site.serve().base_url)
        if "$JOB" in text:
            environment["JOB"] = site.client.dedup(ROOT / "examples" / "titles.txt").wait().id
        for block in blocks(text, "console"):
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                command = command.replace("make demo", "wordmover dedup examples/titles.txt --print table")
                done = subprocess.run(
                    ["bash", "-ec", command], env=environment, cwd=tmp_path, capture_output=True, text=True
                )
                assert done.returncode == 0, (command, done.stderr)
                assert shows(done.stdout + done.stderr, shown), (command, done.stdout, done.stderr)
        if script := "\n".join(blocks(text, "python")):
            subprocess.run([sys.executable, "-c", script], env=environment, cwd=tmp_path, check=True)


def test_the_sql_examples_find_rows(site):
    examples = ROOT / "examples"
    jobs = {
        "DEDUP_JOB": site.client.dedup(examples / "titles.txt"),
        "SCORE_JOB": site.client.score(examples / "pairs.csv"),
    }
    queries = "".join(blocks(MANUAL, "sql"))
    for name, job in jobs.items():
        queries = queries.replace(name, job.wait().id)
    assert [bool(site.query(query)) for query in queries.split(";")[:-1]] == [True] * 4


def commands_of(group, prefix=""):
    for name, command in group.commands.items():
        yield from commands_of(command, f"{name} ") if isinstance(command, click.Group) else [prefix + name]


def test_every_command_option_and_table_is_documented():
    options = {name.replace("_", "-").removesuffix("s") for kind in all_kinds() for name in kind.options.model_fields}
    names = [
        *commands_of(cli),
        *(f"-{option}" for option in options),
        *(f"`{table}`" for table in Base.metadata.tables),
    ]
    assert [name for name in names if name not in MANUAL] == []
