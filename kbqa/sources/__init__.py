"""Readers: files in, one graph out. Each format has a module, imported when it is needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, ValuesView
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from kbqa.errors import KBQAError
from kbqa.sources.encodings import detect_encoding, encoding_notice
from kbqa.sources.files import plain_path
from kbqa.sources.folders import passed_over, source_files
from kbqa.sources.formats import READERS, recognise, triples_header_row
from kbqa.sources.graph import Graph
from kbqa.sources.limits import MAX_FILE_BYTES, MAX_TABLE_FILE_BYTES, check_file_size
from kbqa.sources.options import ReadOptions, load_options
from kbqa.sources.tables.build import add_tables
from kbqa.sources.tables.choices import check_settings
from kbqa.sources.tables.frames import frame_tables, is_frame
from kbqa.sources.tables.records import RecordReader
from kbqa.sources.tables.table import Table

__all__ = [
    "READERS_VERSION",
    "ReadOptions",
    "is_frame",
    "load_options",
    "read_files",
    "read_records",
]

# Part of a cached index's key. Raise it whenever some file would be read differently.
READERS_VERSION = 4

Records = Iterable[Mapping[str, Any]]
Frame = Any


def read_files(paths: Sequence[Path], options: ReadOptions) -> Graph:
    """Read the files into one graph. Tables are joined where a value names a row.

    A folder stands for the data files in it.
    """
    others = passed_over(map(Path, paths))
    paths = source_files(map(Path, paths))
    graph = Graph()
    tables: list[Table] = []
    for path in {Path(path).resolve(): Path(path) for path in paths}.values():
        own = options.overridden_by(options.section(plain_path(path).stem, path.name))
        detected = None if own.encoding else detect_encoding(path)
        own = replace(own, encoding=own.encoding or detected)
        notices = [encoding_notice(detected)] if detected else []
        reader = READERS[recognise(path, own)]
        check_file_size(path, MAX_FILE_BYTES if "graphs." in reader else MAX_TABLE_FILE_BYTES)
        module = import_module(f"{__name__}.{reader}")
        if reader.startswith(("tables.", "databases.")):
            found = module.read_tables(path, own)
            found[0].notices += notices
            for table in found:
                table.folder = path.resolve().parent.name
            tables += found
            continue
        if reader == "graphs.triples" and own.header_row is None:
            own = replace(own, header_row=triples_header_row(path, own))
        facts, names = len(graph.facts), len(graph.names)
        module.read(path, own, graph)
        graph.reports[-1].notices += notices
        # A file of labels alone is of use beside a file of facts.
        if len(graph.facts) == facts and (len(graph.names) == names or len(paths) == 1):
            raise KBQAError(f"{path.name} holds no facts. Check its content, or give --format.")
    files = [name for path in map(Path, paths) for name in (path.name, plain_path(path).stem)]
    check_settings(options, files, tables)
    add_tables(tables, graph)
    if options.names:
        import_module(f"{__name__}.graphs.freebase").read_name_files(options, graph)
    if not graph.facts and not any(table.is_declared for table in tables):
        raise KBQAError("The files hold no facts. Name at least one file of facts.")
    if others:
        shown = ", ".join(others[:10]) + (", ..." if len(others) > 10 else "")
        graph.reports[0].notices.append(f"Also in the folder, and not read: {shown}.")
    return graph


def read_records(
    records: Records | Frame | Mapping[str, Records | Frame],
    options: ReadOptions,
    name: str = "records",
) -> Graph:
    """Read mappings as the rows of a table, or a pandas, Polars or Arrow frame.

    Several tables are given by their names.
    """
    document: Any = records
    if isinstance(records, Mapping):
        document = {
            key: list(rows)
            if isinstance(rows, Iterator | ValuesView) and not is_frame(rows)
            else rows
            for key, rows in records.items()
        }
    if is_frame(document):
        tables = []
        for key, rows in document.items() if isinstance(document, Mapping) else [(name, document)]:
            reader = RecordReader(str(key), "records", options)
            tables += (
                frame_tables(rows, str(key), reader)
                if is_frame(rows)
                else reader.tables(rows, str(key))
            )
    else:
        tables = RecordReader(name, "records", options).tables(document, name)
    check_settings(options, [name], tables)
    graph = Graph()
    add_tables(tables, graph)
    return graph
