"""Choosing a KB's way of answering, once, when it is opened."""

from functools import cache

from kbqa.answering.pipeline import Pipeline
from kbqa.corrections.storing import Corrections
from kbqa.mhmn.matcher import Matcher
from kbqa.mhmn.model_folder import ModelFolder
from kbqa.parser.decoding import OWN_PARSER, Parser
from kbqa.sources import ReadOptions
from kbqa.sources.address import Address
from kbqa.store.index import Index


def open_pipeline(
    index: Index, matcher: Matcher, corrections: Corrections, keep: bool = True
) -> Pipeline:
    """Without `keep`, nothing is written to the cache."""
    if index.is_freebase:
        from kbqa.answering.freebase import FreebasePipeline

        return FreebasePipeline(index, matcher, _bundled_parser(), corrections)
    from kbqa.answering.querying import QueryPipeline
    from kbqa.engines.tables import Tables

    return QueryPipeline(index, matcher, _parser_of(matcher), corrections, Tables(index, keep))


def open_remote(
    address: Address, options: ReadOptions, matcher: Matcher, corrections: Corrections
) -> Pipeline:
    from kbqa.answering.remote import Follower, first_sample

    sample = first_sample(address, options)
    return Follower(sample, options, matcher, _parser_of(matcher), corrections).latest


def _parser_of(matcher: Matcher) -> Parser:
    own = matcher.model.path / OWN_PARSER
    return Parser(bundled_matcher(), own) if own.is_dir() else _bundled_parser()


@cache
def bundled_matcher() -> Matcher:
    return Matcher(ModelFolder())


@cache
def _bundled_parser() -> Parser:
    return Parser(bundled_matcher())
