"""BLEU-2 of one text, as NLTK counts it with smoothing method 1.

NLTK itself would add 20 MB to every install. The tests hold this to its figures.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import or_

_TOKEN = re.compile(r"\w+|[^\w\s]+")
_SMOOTHING = 0.1  # stands in for a count of no shared pairs


def text_bleu2(text: str, references: Sequence[str]) -> float:
    words, wanted = _TOKEN.findall(text), [_TOKEN.findall(one) for one in references]
    singles = (Counter(words) & reduce(or_, map(Counter, wanted))).total()
    if not singles:
        return 0.0
    wanted_pairs = reduce(or_, (Counter(pairwise(one)) for one in wanted))
    pairs = (Counter(pairwise(words)) & wanted_pairs).total() or _SMOOTHING
    nearest = min(map(len, wanted), key=lambda length: (abs(length - len(words)), length))
    brevity = math.exp(min(0, 1 - nearest / len(words)))
    return brevity * math.sqrt(singles / len(words) * pairs / max(1, len(words) - 1))
