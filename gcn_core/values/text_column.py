"""Free text as TF-IDF, with a vocabulary that is saved with a run."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gcn_core.system.errors import InputError

MOST_WORDS = 20_000
MANY_TEXTS = 1000
"""Among so many, a word that only one of them has is left out."""


@dataclass(frozen=True)
class TextColumn:
    """One input a word. Words that it does not know are passed over."""

    name: str
    words: tuple[str, ...]
    idf: tuple[float, ...]

    @classmethod
    def fit(cls, name: str, texts: pd.Series) -> Self:
        fitted = _vectoriser(min_df=1 + (len(texts) >= MANY_TEXTS), max_features=MOST_WORDS)
        try:
            fitted.fit(texts)
        except ValueError as error:
            raise InputError(
                f"The column {name!r} has no words to learn from. Leave it out of --text."
            ) from error
        return cls(name, tuple(fitted.get_feature_names_out()), tuple(fitted.idf_.tolist()))

    def encode(self, texts: pd.Series) -> sp.csr_array:
        vectoriser = _vectoriser(vocabulary=self.words)
        vectoriser.idf_ = np.array(self.idf)
        return sp.csr_array(vectoriser.transform(texts), dtype=np.float32)


def _vectoriser(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # It takes a second.

    return TfidfVectorizer(sublinear_tf=True, **options)
