"""Free text as TF-IDF, with a vocabulary that is saved with a run."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, Self
from unicodedata import category

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.system.errors import InputError

MOST_WORDS = 20_000
MANY_TEXTS = 1000
"""Among so many, a word that only one of them has is left out."""
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese."""


@dataclass(frozen=True)
class TextColumn:
    """One input a word. Words that it does not know are passed over."""

    name: str
    words: tuple[str, ...]
    idf: tuple[float, ...]
    any_script: bool = True
    """False in formats 1 and 2, whose words are runs of letters and digits alone."""

    @classmethod
    def fit(cls, name: str, texts: pd.Series) -> Self:
        fewest = 2 if len(texts) >= MANY_TEXTS else 1
        fitted = _vectoriser(analyzer=_words, min_df=fewest, max_features=MOST_WORDS)
        try:
            fitted.fit(texts)
        except ValueError as error:
            raise InputError(
                f"The column {name!r} has no words to learn from. Leave it out of --text."
            ) from error
        return cls(name, tuple(fitted.get_feature_names_out()), tuple(fitted.idf_.tolist()))

    def encode(self, texts: pd.Series) -> sp.csr_array:
        analyzer = _words if self.any_script else "word"
        vectoriser = _vectoriser(analyzer=analyzer, vocabulary=self.words)
        vectoriser.idf_ = np.array(self.idf)
        return sp.csr_array(vectoriser.transform(texts), dtype=np.float32)


def _words(text: str) -> list[str]:
    """In a script without spaces, each character and each pair of them is a word."""
    text, found = text.lower(), []
    for run in _UNSPACED.findall(text):
        found += [*run, *map("".join, pairwise(run))]
    return found + _word().findall(_UNSPACED.sub(" ", text))


@cache
def _word() -> re.Pattern[str]:
    """To ``re``, the vowel signs of Hindi or Tamil are no letters."""
    marks = (sign for sign in map(chr, range(0x3000)) if category(sign).startswith("M"))
    return re.compile(rf"[\w{''.join(marks)}]{{2,}}")


def _vectoriser(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # It takes a second.

    return TfidfVectorizer(sublinear_tf=True, **options)
