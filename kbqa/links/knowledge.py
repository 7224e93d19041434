"""What a link model holds beside its network: the phrases, the triples and the network's inputs."""

from pathlib import Path

from kbqa.links.edges import Edges
from kbqa.links.phrases import Phrases, stored
from kbqa.links.spellings import Spellings
from kbqa.links.token_inputs import TokenInputs
from kbqa.links.vector_inputs import VectorInputs

EVIDENCE_MODEL = "evidence"


class Knowledge:
    """With `hide_held_out`, the graph lacks the triples that were set aside for validation."""

    def __init__(self, folder: Path, model: str, hide_held_out: bool = False) -> None:
        self.mentions, self.relations = Phrases(folder, "mention"), Phrases(folder, "relation")
        self.spellings = Spellings(folder, self.mentions)
        self.held_out = stored(folder, "held_out")
        self.edges = Edges.read(folder, len(self.mentions))
        if hide_held_out:
            self.edges = self.edges.without(self.held_out)
        self.inputs: TokenInputs | VectorInputs = (
            VectorInputs(folder, self.edges) if model == EVIDENCE_MODEL else TokenInputs(folder)
        )
