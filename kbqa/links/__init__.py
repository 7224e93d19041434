"""Open link prediction. These names are its public interface; only `train` needs Keras."""

from kbqa.links.api import build_benchmark, evaluate, train
from kbqa.links.model import Guess, LinkModel

__all__ = ["Guess", "LinkModel", "build_benchmark", "evaluate", "train"]
