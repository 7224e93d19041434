"""Answers plain-English questions from a knowledge base. These names are the public interface."""

from kbqa.answering.api import KBQA
from kbqa.answering.corrections import Correction
from kbqa.answering.result import Alternative, Answer, Constraint, PathStep, Result, Subject
from kbqa.errors import KBQAError
from kbqa.kb.readers import ReadOptions, load_options
from kbqa.linking.mentions import Candidate, Linker

__all__ = [
    "KBQA",
    "Alternative",
    "Answer",
    "Candidate",
    "Constraint",
    "Correction",
    "KBQAError",
    "Linker",
    "PathStep",
    "ReadOptions",
    "Result",
    "Subject",
    "load_options",
]
