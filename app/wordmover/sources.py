"""Whatever a caller holds its rows in, as blocks."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wordmover.files.formats import format_named_by
from wordmover.files.reading import DataFile, read_words
from wordmover.files.targets import path_digest
from wordmover_engine.errors import InputError
from wordmover_tasks.options import BaseOptions, parse
from wordmover_tasks.reading.blocks import Block, Origin, blocks_of
from wordmover_tasks.reading.columns import Expected

# An iterable of texts, tuples or mappings; a frame, Arrow table or Dataset; a path or DataFile, or a list of them.
Source = Iterable[Any] | os.PathLike[str] | DataFile


@dataclass(frozen=True)
class Input:
    """`digests` are those of its files' paths, and `frame` is the caller's own table."""

    blocks: Iterable[Block]
    label: str | None = None
    digests: Sequence[str] = ()
    frame: Any = None


def input_from(source: Any, expected: Expected) -> Input:
    if isinstance(source, str | os.PathLike | DataFile):
        source = [Path(source) if isinstance(source, str) else source]
    if isinstance(source, list | tuple) and source and all(isinstance(each, os.PathLike | DataFile) for each in source):
        return _of_files(
            [each if isinstance(each, DataFile) else DataFile(os.fspath(each)) for each in source], expected
        )
    if _is_typed(source):
        from wordmover.frames import blocks_of_frame, held

        return Input(blocks_of_frame(source), frame=held(source))
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"rows cannot be read from a {type(source).__name__}; give a list, another iterable, a frame or a path"
        )
    is_text_array = getattr(getattr(source, "dtype", None), "kind", None) in ("U", "O", "T")
    return Input(blocks_of(source.tolist() if is_text_array else source, Origin(bare=expected.bare)))  # type: ignore[attr-defined]


def _is_typed(source: Any) -> bool:
    """A frame of pandas or Polars, a Dataset of Hugging Face, or anything else that has an Arrow stream."""
    marks = ("iloc", "collect_schema", "flatten_indices", "__arrow_c_stream__")
    return any(hasattr(type(source), name) for name in marks) and not isinstance(source, Mapping)


def refuse_file_names(source: Any) -> None:
    """A list of strings is a list of texts, and never opens a file."""
    if isinstance(source, list | tuple) and source and all(map(_names_a_file, source)):
        raise InputError(
            f"{source[0]!r} and the other texts are names of files; to read the files, give each as a pathlib.Path"
        )


def _names_a_file(text: Any) -> bool:
    return isinstance(text, str) and format_named_by(text) is not None and os.path.isfile(text)  # noqa: PTH113


def _of_files(files: Sequence[DataFile], expected: Expected) -> Input:
    """Each file is named by its path below the folder that holds them all."""
    folders = [file.contents() for file in files]
    paths = [Path(os.path.abspath(file.path)) for file in files]  # noqa: PTH100
    root = Path(
        os.path.commonpath([path if inner else path.parent for path, inner in zip(paths, folders, strict=True)])
    )
    parts: list[Iterator[Block]] = []
    names, digests = list[str](), [path_digest(path) for path in paths]
    for file, path, contents in zip(files, paths, folders, strict=True):
        digests += map(path_digest, contents.files if contents else ())
        if contents and contents.are_documents:
            parts.append(file.documents(contents, path.relative_to(root)))
            continue
        for shard in (path / each.relative_to(file.path) for each in contents.files) if contents else [path]:
            own_name = not contents and (file.name or file.path == "-")
            names.append(file.label if own_name else shard.relative_to(root).as_posix())
            named = replace(file, path=shard if contents else file.path, name=names[-1])
            parts.append(named.blocks(expected, contents.notes if contents else ()))
    if len(set(names)) < len(names):
        raise InputError(f"the file {next(name for name in names if names.count(name) > 1)} is given twice")
    label = files[0].label + f" and {len(files) - 1:,} more" * (len(files) > 1)
    return Input((block for part in parts for block in part), label, digests)


def options_from[Options: BaseOptions](declared: type[Options], given: Mapping[str, Any]) -> Options:
    """Here, unlike over HTTP, a list of words may be a file, and an encoder a path."""
    files = {
        name: read_words(Path(value))
        for name, value in given.items()
        if name in ("stopwords", "user_dict")
        and isinstance(value, str | os.PathLike)
        and value not in ("none", "default")
    }
    folder = {"encoder": os.fspath(given["encoder"])} if isinstance(given.get("encoder"), os.PathLike) else {}
    return parse(declared, {**given, **files, **folder})
