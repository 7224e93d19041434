"""A KB as the parser needs it: its catalog, its scenes, and the way from a program to a query."""

from collections.abc import Callable
from functools import cached_property

from kbqa.catalog.schema import Catalog
from kbqa.linking.linked import Linked, holdings
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.parser.binding import Binder, Findings
from kbqa.parser.program import Program
from kbqa.parser.resolving import resolve
from kbqa.parser.scene import Scenes
from kbqa.query.tree import Query
from kbqa.store.arrays import Floats
from kbqa.store.index import Index


class Setting:
    """`model` is the M-HMN whose words the parser was trained with, and `vector` looks one up."""

    def __init__(
        self, index: Index, catalog: Catalog, model: ModelFolder, vector: Callable[[str], Floats]
    ) -> None:
        self.index, self.catalog, self._model, self._vector = index, catalog, model, vector
        self.holding = holdings(index, catalog)

    @cached_property
    def scenes(self) -> Scenes:
        return Scenes(self.catalog, self.holding, self._model.vocabulary, self._vector)

    def query(self, program: Program, linked: Linked, choice: int = 0) -> tuple[Query, Findings]:
        """Raises ProgramError if the program makes no query."""
        binder = Binder(linked, self.catalog, self.index, self.holding, choice)
        return resolve(program, self.catalog, binder), binder.findings
