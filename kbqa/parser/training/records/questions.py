"""An invented table of records with its questions, in the form of a worked KB."""

import re
from contextlib import suppress
from random import Random

from kbqa.parser.training.invented.questions import read_frames
from kbqa.parser.training.invented.slots import SLOT
from kbqa.parser.training.records.slots import Slots
from kbqa.parser.training.records.tables import invent_table
from kbqa.parser.training.worked import WorkedKB

_GAP = "\0"  # where a slot has no condition
_WITHOUT_GAPS = re.compile(f" and {_GAP}|{_GAP} and ")


def records_kb(tries: int, rng: Random) -> WorkedKB:
    table, questions = invent_table(rng), {}
    for program, wordings in rng.choices(*read_frames("records", "frames.txt"), k=tries):
        with suppress(LookupError):
            question, filled = _filled(rng.choice(wordings), program, Slots(table, rng))
            questions[question] = filled
    return WorkedKB({table.file: table.csv()}, list(questions.items()))


def _filled(wording: str, program: str, slots: Slots) -> tuple[str, str]:
    """Raises LookupError where the program needs an absent column that the question hides."""
    question = " ".join(SLOT.sub(lambda slot: slots[slot[1]].words, wording).split())
    program = SLOT.sub(lambda slot: slots[slot[1]].program or _GAP, program)
    program = _WITHOUT_GAPS.sub("", _WITHOUT_GAPS.sub("", program)).replace(f" where {_GAP}", "")
    if not slots.lacking:
        return question, program
    lacking = [words for words in slots.lacking if words and words in question]
    if not lacking:
        raise LookupError(wording)
    return question, program if program == "unclear" else f'missing "{lacking[0]}"'
