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
        slots = Slots(table, rng)
        with suppress(LookupError):
            question = " ".join(
                SLOT.sub(lambda slot: slots[slot[1]].words, rng.choice(wordings)).split()
            )  # noqa: B023
            program = SLOT.sub(lambda slot: slots[slot[1]].program or _GAP, program)  # noqa: B023
            program = _WITHOUT_GAPS.sub("", _WITHOUT_GAPS.sub("", program)).replace(
                f" where {_GAP}", ""
            )
            lacking = [words for words in slots.lacking if words and words in question]
            if lacking and program != "unclear":
                program = f'missing "{lacking[0]}"'
            if lacking or not slots.lacking:
                questions[question] = program
    return WorkedKB({table.file: table.csv()}, list(questions.items()))
