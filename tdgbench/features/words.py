"""Text as TF-IDF: how often a row has each of the sources' words, weighted by how rare the word is.

Words are known by their hashes, so this step holds none of the text that it learnt from.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdgbench.core.columns import Column
from tdgbench.core.data import Domain, Task
from tdgbench.features.steps import Fitted, Sources, Step

HASHES = 2**21  # for words, and as many for pairs of neighbouring words
PAIR_WEIGHT = 0.5  # most pairs say no more than their words do
# The commonest words are kept: as many as a linear model, with a weight for each word and class, can fit quickly.
FEWEST_KEPT, MOST_KEPT, MOST_WEIGHTS, KEPT_A_ROW = 10_000, 100_000, 400_000, 2
FEWEST_ROWS = 2  # that have a word
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, so each character counts as one.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # \w leaves out Indic vowels and accents
_WORD = re.compile(rf"(?:[^\W{UNSPACED}]+|[{_MARKS}])+|[^\s.,]")  # a sign such as ? or an emoji is a word too


def words_of(column: str) -> str:
    """The key in a domain's `vectors`."""
    return f"words of {column}"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    hashes: np.ndarray  # ascending
    rarity: np.ndarray  # the inverse document frequency

    def weighted(self, counts: Any) -> Any:
        from sklearn.preprocessing import normalize

        known = counts[:, self.hashes]
        known.data = (1 + np.log(known.data)) * self.rarity[known.indices]
        return normalize(known, copy=False) if known.nnz else known


@dataclass(frozen=True, eq=False)
class Words(Step):
    """The texts and images themselves go no further."""

    vocabularies: dict[str, Vocabulary]  # by column

    def apply(self, rows: Domain) -> Domain:
        words = {words_of(name): own.weighted(_counts(rows.texts[name])) for name, own in self.vocabularies.items()}
        return replace(rows, texts={}, vectors={**rows.vectors, **words})


def fit_words(sources: Sources, task: Task, columns: list[Column]) -> Fitted:
    vocabularies, done, ends = {}, list(sources), np.cumsum([len(domain.y) for domain in sources])
    for name in (column.name for column in columns):
        counts = _counts(np.concatenate([domain.texts[name] for domain in sources]))
        rows = np.bincount(counts.indices)
        common = np.flatnonzero(rows >= FEWEST_ROWS)
        most = max(FEWEST_KEPT, min(MOST_KEPT, MOST_WEIGHTS // task.outputs, KEPT_A_ROW * ends[-1])) // len(columns)
        kept = np.sort(common[np.argsort(-rows[common], kind="stable")[:most]])
        rarity = 1 + np.log((1 + ends[-1]) / (1 + rows[kept]))
        rarity[kept >= HASHES] *= PAIR_WEIGHT
        vocabularies[name] = Vocabulary(kept.astype(np.int32), rarity.astype(np.float32))
        words = vocabularies[name].weighted(counts)
        done = [
            replace(domain, vectors={**domain.vectors, words_of(name): words[end - len(domain.y) : end]})
            for domain, end in zip(done, ends, strict=True)
        ]
    return Words(vocabularies), [replace(domain, texts={}) for domain in done]


def _counts(cells: np.ndarray) -> Any:
    """(rows, 2 · hashes), sparse: of the words, and then of the pairs."""
    from scipy import sparse
    from sklearn.feature_extraction.text import HashingVectorizer

    plain = {"token_pattern": None, "alternate_sign": False, "norm": None, "dtype": np.float32}
    hashers = (
        HashingVectorizer(tokenizer=_WORD.findall, ngram_range=(n, n), n_features=HASHES, **plain) for n in (1, 2)
    )
    return sparse.hstack([sparse.csr_array(hasher.transform(cells)) for hasher in hashers], format="csr")
