"""Choosing a KB's way of answering, once, when it is opened."""

from functools import cache

from kbqa.answering.pipeline import Pipeline
from kbqa.corrections.storing import Corrections
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.parser.decoding import OWN_PARSER, Parser
from kbqa.store.index import Index


def open_pipeline(
    index: Index, matcher: Matcher, corrections: Corrections, keep: bool = True
) -> Pipeline:
    """Without `keep`, nothing is written to the cache."""
    if index.is_freebase:
        from kbqa.answering.freebase import FreebasePipeline

        return FreebasePipeline(index, matcher, _bundled_parser(), corrections)
    from kbqa.answering.querying import QueryPipeline

    own = matcher.model.path / OWN_PARSER
    parser = Parser(bundled_matcher(), own) if own.is_dir() else _bundled_parser()
    return QueryPipeline(index, matcher, parser, corrections, keep)


@cache
def bundled_matcher() -> Matcher:
    return Matcher(ModelFolder())


@cache
def _bundled_parser() -> Parser:
    return Parser(bundled_matcher())
