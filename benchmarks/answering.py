"""Latency, throughput, start-up and memory on a large Freebase index, each beside its baseline.

    python benchmarks/answering.py LARGE_INDEX SLICE_INDEX annotated_fb_data_valid.txt

It needs the extra `train`, and downloads MiniLM's fp32 ONNX export as a baseline.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import numpy as np
import onnxruntime
from measuring import compare, milliseconds, process_cost

from kbqa import KBQA
from kbqa.api import pipeline_of
from kbqa.evaluation.question_files import read_questions
from kbqa.linking.patterns import pattern_of

TIMED = 2000
ROUND = 100
KERAS_QUESTIONS = 40


def plain_minilm() -> Callable[[str], object]:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    session = onnxruntime.InferenceSession(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), options
    )
    tokenizer = Tokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    tokenizer.padding = None
    encode = tokenizer.compile().encode

    def run(text: str) -> object:
        ids = np.array([encode(text).ids], np.int64)
        return session.run(
            None, {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
        )

    return run


def keras_milliseconds(qa: KBQA, questions: list[str]) -> list[float]:
    """One `predict` for each question, over its (pattern, relation) pairs, with nothing kept."""
    import keras

    from kbqa.mhmn.network.settings import Settings
    from kbqa.mhmn.training.batches import Batcher
    from kbqa.mhmn.training.examples import Example
    from kbqa.mhmn.training.starting import start_from_model
    from kbqa.mhmn.vocabulary import MAX_VIEW_TOKENS, padded

    pipeline = pipeline_of(qa)
    model = pipeline.matcher.model
    settings = Settings(**model.manifest["settings"] | {"precision": "float32"})
    network, vocabulary = start_from_model(settings, [], model)
    batcher = Batcher(network, vocabulary)

    class OnPairs(keras.Model):
        def call(self, batch: dict[str, object]) -> object:
            batch = {name: keras.ops.squeeze(array, 0) for name, array in batch.items()}
            views = network.encode_views(batch["views"], batch["view_mask"])
            return network(batch | {"views": views})["scores"][None]

    batches = []
    for text in questions:
        search = pipeline.search(pipeline.link(text))
        _ = search.chains
        pairs = [
            Example(pattern_of(search.linked.question.words, span), [], [path])
            for span, encoded in search.patterns.items()
            for path in encoded.scores
        ]
        if pairs:
            batcher.encode_views(pairs)
            views, _ = vocabulary.step_table(dict.fromkeys(s for p in pairs for s in p.wrong[0]))
            ids, _ = padded([vocabulary.view_ids(view) for view in views], MAX_VIEW_TOKENS)
            batches.append(
                {name: a[None] for name, a in (batcher.arrays(pairs) | {"views": ids}).items()}
            )
    on_pairs = OnPairs()
    on_pairs.compile(jit_compile=False)
    milliseconds(lambda batch: on_pairs.predict(batch, verbose=0), batches)  # traces every shape
    return milliseconds(lambda batch: on_pairs.predict(batch, verbose=0), batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("large", "slice", "questions"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    questions = [question.text for question in read_questions(given.questions)]
    warming, timed = questions[TIMED : 2 * TIMED], questions[:TIMED]

    ask = ("-m", "kbqa", "ask", "--kb", given.large)
    whole = median(process_cost(*ask, timed[0]).seconds for _ in range(3))
    importing = median(process_cost("-c", "import tensorflow").seconds for _ in range(3))
    compare("A whole process / import tensorflow", whole, importing, "s")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "questions.txt").write_text("\n".join(timed), encoding="utf-8")
        peak = process_cost(*ask, "--file", Path(folder, "questions.txt"), "--json").megabytes
    print(f"Peak memory over {len(timed)} questions: {peak:.0f} MB")

    large, small = KBQA.open(given.large), KBQA.open(given.slice)
    jobs = {"large": large.ask, "slice": small.ask, "minilm": plain_minilm()}
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for job in jobs.values():
        milliseconds(job, warming)
    for start in range(0, len(timed), ROUND):  # in turns, so that all meet the same noise
        for name, job in jobs.items():
            times[name] += milliseconds(job, timed[start : start + ROUND])
            time.sleep(0.05)  # lets the baseline's second thread stop spinning
    middle = median(times["large"])
    compare("Median, large / slice", middle, median(times["slice"]), "ms")
    compare("Median, large / one fp32 MiniLM pass", middle, median(times["minilm"]), "ms")
    compare("99th percentile / median", float(np.percentile(times["large"], 99)), middle, "ms")

    started = time.perf_counter()
    large.ask_many(timed)
    each = 1000 * (time.perf_counter() - started) / len(timed)
    compare(
        "Keras predict / ask_many, per question",
        mean(keras_milliseconds(large, timed[:KERAS_QUESTIONS])),
        each,
        "ms",
    )


if __name__ == "__main__":
    main()
