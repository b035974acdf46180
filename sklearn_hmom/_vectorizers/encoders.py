"""Turn texts into vectors, with the user's encoder or with a SentenceTransformer by its name."""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from .._data.frames import as_text, iterate_cells, text_column
from .._utils.typing import Floats
from .vectors import BLANK, BLOCK_ROWS, Vectors, check_same_width, check_values
from .visible import visible_text

# By id, a lock for each encoder in use. No estimator holds one, since a lock cannot be pickled.
_LOCKS: "WeakValueDictionary[int, threading.RLock]" = WeakValueDictionary()
_LOCKS_GUARD = threading.Lock()


def encode_function(encoder: Any) -> Callable[[list[str]], Any]:
    """Return the function from texts to vectors that `encoder` stands for. Nothing is loaded."""
    if isinstance(encoder, str) and encoder.strip():
        with _LOCKS_GUARD:
            return _named_model(encoder).encode
    encode: Callable[[list[str]], Any] = getattr(encoder, "encode", encoder)
    if isinstance(encoder, str | type) or not callable(encode):
        raise ValueError(
            f"encoder={encoder!r} is not valid. Pass the name of a SentenceTransformer, such as "
            '"all-MiniLM-L6-v2", a loaded model with an encode method, or a function from texts to '
            "vectors."
        )
    return encode


def encode_texts(X: Any, encoder: Any, batch_size: int) -> Vectors:
    """Return, lazily, the vectors of what a reader sees in the texts, each distinct one once.

    A model rounds differently with a text's batch, so the texts are sorted: their order in X then
    changes nothing. Sorting by length also spares the model most of its padding. The longest batch
    goes first, so that a service refuses it before the others are paid for.
    """
    cells = X if isinstance(X, np.ndarray) and X.dtype.kind in "fiu" else text_column(X)
    texts = [visible_text(_as_text(cell)) for cell in iterate_cells(cells)]
    distinct = sorted(filter(str.strip, set(texts)), key=lambda text: (len(text), text))
    batches = [distinct[at : at + batch_size] for at in range(0, len(distinct), batch_size)][::-1]
    positions = {text: position for position, text in enumerate(chain.from_iterable(batches))}
    rows = np.array([positions.get(text, BLANK) for text in texts], dtype=np.intp)
    return Vectors(_encoded_blocks(batches, encode_function(encoder)), rows)


class _NamedModel:
    """A SentenceTransformer that is loaded by the first call, under the lock of any encoder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.model: Any = None

    def encode(self, texts: list[str]) -> Any:
        if self.model is None:
            self.model = self._load()
        return self.model.encode(texts, show_progress_bar=False)

    def _load(self) -> Any:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise ImportError(
                f"encoder={self.name!r} needs the sentence-transformers package. Run `pip install "
                "sentence-transformers`, or pass a function from texts to vectors."
            ) from error
        try:
            return SentenceTransformer(self.name)
        except OSError as error:
            raise OSError(
                f"encoder={self.name!r} could not be loaded. Check its spelling and the network, "
                f"or pass the path of a folder that holds the model. ({error})"
            ) from error


_named_model = cache(_NamedModel)  # one for each name and process


def _as_text(cell: Any) -> str:
    if not isinstance(cell, str) and np.ndim(cell):
        raise ValueError(
            "X holds vectors, but with an encoder it must hold texts. Pass the texts, or "
            "encoder=None."
        )
    return str(as_text(cell))  # not NumPy's subclass, which some clients cannot serialize


def _encoded_blocks(batches: list[list[str]], encode: Any) -> Iterator[Floats]:
    lock, n_held = _lock_of(getattr(encode, "__self__", encode)), 0
    held: list[Floats] = []
    for batch in batches:
        with lock:  # also while a lazy answer is read, or one in a buffer that is reused
            vectors = _one_vector_each(encode(batch), len(batch))
            held.append(check_values(vectors.copy(), "The encoder's output"))
        check_same_width([held[0], held[-1]])
        n_held += len(vectors)
        if n_held >= BLOCK_ROWS or batch is batches[-1]:
            block, held, n_held = np.concatenate(held), [], 0
            yield from np.split(block, range(BLOCK_ROWS, len(block), BLOCK_ROWS))


def _lock_of(model: Any) -> "threading.RLock":
    """Return the one lock of a model, whichever vectorizers hold it."""
    with _LOCKS_GUARD:
        return _LOCKS.setdefault(id(model), threading.RLock())


def _one_vector_each(output: Any, n_texts: int) -> np.ndarray:
    remedy = "It must take a list of strings, and return a dense array with one row per string."
    try:
        vectors = np.asarray(list(output) if isinstance(output, Iterator) else output)
    except ValueError as error:
        raise ValueError(f"The encoder returned vectors of several lengths. {remedy}") from error
    if vectors.ndim != 2 or len(vectors) != n_texts:
        found = f"shape {vectors.shape}" if vectors.ndim else f"a {type(output).__name__}"
        raise ValueError(f"The encoder returned {found} for {n_texts} texts. {remedy}")
    return vectors
