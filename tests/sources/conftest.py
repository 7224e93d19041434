import textwrap
from collections import defaultdict

import pytest

from kbqa.sources import ReadOptions, read_files


class GraphView:
    """A graph in words. An entity that is the object of a fact is written `<label>`."""

    def __init__(self, graph):
        self.graph = graph
        self.reports = graph.reports
        self.details = graph.reports[0].details if graph.reports else {}
        self.notices = " ".join(notice for report in graph.reports for notice in report.notices)
        self.labels = dict(zip(graph.bulk_labelled, graph.bulk_labels, strict=True)) | graph.labels
        value_nodes = set(graph.value_nodes().tolist())
        self.values = {graph.keys[node] for node in value_nodes}
        self.entities = {key: n for n, key in enumerate(graph.keys) if n not in value_nodes}
        relations = list(graph.relations)
        self.facts = {
            (self.labels.get(subject), relations[relation], self._shown(target))
            for subject, relation, target in zip(*[iter(graph.facts)] * 3, strict=True)
        }
        self.names = defaultdict(set)
        for name, node in zip(graph.names, graph.name_nodes, strict=True):
            self.names[self.labels.get(node)].add(name)

    def get(self, subject, relation):
        return {fact[2] for fact in self.facts if fact[:2] == (subject, relation)}

    def _shown(self, node):
        return f"<{self.labels[node]}>" if node in self.labels else self.graph.keys[node]


@pytest.fixture
def view():
    return GraphView


@pytest.fixture
def read(tmp_path):
    """Read paths, or a mapping from file names to their text or bytes."""

    def read(files, options=None, **settings):
        paths = files
        if isinstance(files, dict):
            paths = [tmp_path / name for name in files]
            for path, content in zip(paths, files.values(), strict=True):
                is_text = isinstance(content, str)
                path.write_bytes(textwrap.dedent(content).encode() if is_text else content)
        return GraphView(read_files(paths, options or ReadOptions(**settings)))

    return read
