"""Training and measuring each variant, leaving out whatever an earlier run has finished."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

from kbqa.answering.opening import open_pipeline
from kbqa.api import KBQA, load_matcher
from kbqa.corrections.storing import Corrections
from kbqa.errors import KBQAError
from kbqa.evaluation.question_files import read_questions
from kbqa.mhmn.model_folder import MODEL_FORMAT
from kbqa.mhmn.network.settings import Settings
from kbqa.mhmn.training.vectors import read_vectors
from kbqa.progress import Progress
from kbqa.reproducing.folder import RunFolder, differing
from kbqa.reproducing.inputs import Inputs
from kbqa.reproducing.measuring import measure_answers, measure_attention, measure_relations
from kbqa.reproducing.paper import ABLATIONS, FULL


def run_variants(
    out: Path,
    shared: Settings,
    variants: Mapping[str, Settings],
    inputs: Inputs,
    progress: Progress,
) -> RunFolder:
    runner = _Runner(out, shared, inputs, progress)
    for name, settings in variants.items():
        runner.check_name(name, settings)
    for number, (name, settings) in enumerate(variants.items(), 1):
        progress.note(f"Variant {number} of {len(variants)}: {name}.")
        runner.finish(name, settings)
    return runner.folder


class _Runner:
    def __init__(self, out: Path, shared: Settings, inputs: Inputs, progress: Progress) -> None:
        inputs.check()
        self._inputs, self._progress = inputs, progress
        self._pools = inputs.test_pools()
        self._trained_on = {question.relation for question in read_questions(inputs.train)}
        self._read_vectors = cache(read_vectors)
        self.folder = RunFolder.start(out, {"settings": asdict(shared), "data": inputs.describe()})

    def check_name(self, name: str, settings: Settings) -> None:
        earlier = self.folder.read(name, "settings")
        if earlier and (changed := differing(asdict(settings), earlier)):
            raise KBQAError(
                f"The variant {name} was started with other values of: {', '.join(changed)}. "
                f"Give the new one another name, or delete {self.folder.variant(name)}."
            )

    def finish(self, name: str, settings: Settings) -> None:
        inputs, progress = self._inputs, self._progress
        stages = {
            "relations": partial(
                measure_relations, pools=self._pools, trained_on=self._trained_on, progress=progress
            )
        }
        if name == FULL:
            for stage, ablation in ABLATIONS.items():
                stages[stage] = partial(
                    measure_answers, inputs=inputs, ablation=ablation, progress=progress
                )
            stages["attention"] = partial(measure_attention, inputs=inputs)
        left = [stage for stage in stages if self.folder.read(name, stage) is None]
        if not left:
            progress.note("It is finished already.")
            return
        # A user's corrections to this KB are no part of the experiment.
        pipeline = open_pipeline(
            inputs.index, load_matcher(self._model(name, settings)), Corrections()
        )
        for stage in left:
            progress.note(f"Measuring {name}: {stage.replace('_', ' ')}.")
            self.folder.write(name, stage, stages[stage](KBQA(pipeline, "")))

    def _model(self, name: str, settings: Settings) -> Path:
        model, inputs = self.folder.variant(name) / "model", self._inputs
        if not MODEL_FORMAT.manifest_path(model).is_file():
            import keras  # slow to load, and a finished run has no need of it

            from kbqa.mhmn.training.run import train

            resume = self.folder.read(name, "settings") is not None
            self.folder.write(name, "settings", asdict(settings))
            keras.backend.clear_session()
            train(
                settings,
                inputs.training_files,
                lambda: inputs.index,
                model,
                resume,
                self._progress,
                self._read_vectors,
            )
        return model
