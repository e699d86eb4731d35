"""Free text and wide sparse matrices. Both are rows of counts over very many terms."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy from scipy.sparse import csr_array, vstack

from metaselect.arrays import Floats, Ints
from metaselect.data.columns.cells import as_floats

TERM_BITS = 20
"""Terms are hashed (Weinberger et al. 2009), so that a text is counted once for all folds and no word is stored."""
CHUNK_TEXTS = 10_000

# These scripts put no spaces between words, so each of their characters counts as one.
_UNSPACED = r"[\x{0E00}-\x{0E7F}\x{3040}-\x{30FF}\x{4E00}-\x{9FFF}]"
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplier for hashing


class Texts:
    """The distinct texts of a column, in alphabetical order."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = texts

    @cached_property
    def counts(self) -> csr_array:
        """How often each text has each word, and each pair of neighbouring words."""
        starts = range(0, max(1, len(self.texts)), CHUNK_TEXTS)
        return vstack([_term_counts(self.texts[start : start + CHUNK_TEXTS]) for start in starts], format="csr")

    def content(self) -> bytes:
        return "\n".join(self.texts.to_pylist()).encode()


class SparseRows:
    """The distinct rows of a sparse matrix, in an order that follows from their content."""

    def __init__(self, counts: csr_array) -> None:
        self.counts = counts

    @classmethod
    def of(cls, matrix: Any) -> tuple[SparseRows, Floats]:
        """The distinct rows, and each row's code among them."""
        rows = matrix.tocsr().astype(np.float64)
        rows.sum_duplicates()
        rows.data[np.isnan(rows.data)] = 0
        # Two different rows have the same random projection with a probability of nearly zero.
        projection = rows @ np.random.default_rng(0).random(rows.shape[1])
        _, first, codes = np.unique(projection, return_index=True, return_inverse=True)
        return cls(rows[first]), codes.astype(np.float64)

    def to_frame(self, codes: Ints, names: Sequence[str]) -> pd.DataFrame:
        """Some of the rows in pandas' sparse columns. Its own conversion would read the zeros as gaps."""
        matrix = self.counts[codes].tocsc()
        columns = (pd.arrays.SparseArray.from_spmatrix(matrix[:, [j]]) for j in range(len(names)))
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    def content(self) -> bytes:
        return b"".join(part.tobytes() for part in (self.counts.data, self.counts.indices, self.counts.indptr))


def words_per_text(texts: pa.Array) -> float:
    """The mean length of the texts in words. Two characters of an unspaced script count as one word."""
    spaces = as_floats(pc.count_substring(texts, " ")).sum()
    unspaced = as_floats(pc.count_substring_regex(texts.filter(pc.invert(pc.string_is_ascii(texts))), _UNSPACED)).sum()
    return float(1 + (spaces + unspaced / 2) / len(texts))


def _term_counts(texts: pa.Array) -> csr_array:
    text_of_word, words = _hashed_words(texts)
    in_one_text = text_of_word[1:] == text_of_word[:-1]
    pairs = (words[:-1] * _MIXER + words[1:])[in_one_text]
    terms = (np.concatenate([words, pairs]) * _MIXER >> np.uint64(64 - TERM_BITS)).astype(np.int64)
    rows = np.concatenate([text_of_word, text_of_word[1:][in_one_text]])
    cells, counts = np.unique(rows << TERM_BITS | terms, return_counts=True)
    starts = np.searchsorted(cells, np.arange(len(texts) + 1) << TERM_BITS).astype(np.int32)
    columns = (cells % 2**TERM_BITS).astype(np.int32)
    return csr_array((counts.astype(np.float64), columns, starts), (len(texts), 2**TERM_BITS))


def _hashed_words(texts: pa.Array) -> tuple[Ints, Any]:
    """Every word of the texts in order, as the position of its text and a hash of its lower-case form."""
    # Texts are cut at spaces first, so that the slow patterns run once for each distinct piece.
    pieces = pc.ascii_split_whitespace(texts)
    distinct = pieces.flatten().dictionary_encode()
    spaced = pc.replace_substring_regex(pc.utf8_lower(distinct.dictionary), _UNSPACED, r" \0 ")
    words = pc.ascii_split_whitespace(pc.replace_substring_regex(spaced, r"[^\pL\pM\pN']+", " "))
    spelt = words.flatten().to_numpy(zero_copy_only=False)
    hashes = pa.array(pd.util.hash_array(spelt, categorize=False), mask=spelt == "")
    of_pieces = type(words).from_arrays(words.offsets, hashes).take(distinct.indices)
    text_of_word = pc.list_parent_indices(pieces).take(pc.list_parent_indices(of_pieces))
    found = of_pieces.flatten()
    return text_of_word.filter(found.is_valid()).to_numpy(), found.drop_null().to_numpy()
