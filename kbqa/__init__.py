"""Answers plain-English questions from a knowledge base. These names are the public interface."""

from kbqa.api import KBQA
from kbqa.corrections.storing import Correction
from kbqa.errors import KBQAError, SourceError, TimeLimitError
from kbqa.linking.mentions import Candidate, Linker
from kbqa.result import Alternative, Answer, Column, Constraint, PathStep, Result, Subject
from kbqa.sources import ReadOptions, load_options

__all__ = [
    "KBQA",
    "Alternative",
    "Answer",
    "Candidate",
    "Column",
    "Constraint",
    "Correction",
    "KBQAError",
    "Linker",
    "PathStep",
    "ReadOptions",
    "Result",
    "SourceError",
    "Subject",
    "TimeLimitError",
    "load_options",
]
