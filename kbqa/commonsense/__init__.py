"""Commonsense generation with COMET. These names are its public interface."""

from kbqa.commonsense.api import evaluate, train
from kbqa.commonsense.decoding import Tail
from kbqa.commonsense.model import CommonsenseModel

__all__ = ["CommonsenseModel", "Tail", "evaluate", "train"]
