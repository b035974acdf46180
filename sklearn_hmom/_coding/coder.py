"""Everything that a fitted TopicTree knows, in one immutable record, and its answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import UNPLACED, Block
from .._data.corpus import answer_rows
from .._data.parts import Part
from .._describe.nodes import Nodes, Subject
from .._model.mentions import Mentions, tags_of
from .._model.topic_model import TopicModel
from .._numeric.sparse import sum_by_label, total_by_label
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Sparse
from .._vectorizers.steps import counts_characters
from .ledger import Ledger
from .reader import SHARED, Reader
from .reading import Reading, clauses_of, joined
from .scope import Scope

SURE = 0.5  # a clause has a theme of its own if that is likelier than all others together


class Codes(NamedTuple):
    """The answer for each row, and how it came about."""

    clusters: Ints
    by_words: Ints  # the cluster that it would have, were it neither reviewed nor a stranger
    is_reviewed: Bools
    is_blank: Bools  # with Other, if it has no word at all; without, if it has no known word
    nearness: Floats  # below 1 for a stranger

    def take(self, rows: Ints | Bools) -> "Codes":
        return Codes._make(each[rows] for each in self)


@dataclass(frozen=True, eq=False)
class Rules:
    """Gives counted rows their clusters: by review, else by scope, else by their words."""

    model: TopicModel
    scope: Scope | None = None  # only a TopicTree has one, from saved format 4 on

    def code(self, rows: Reading) -> Codes:
        taxonomy = self.model.taxonomy
        answers = self._per_row(rows, self._label_or_its_complement, dtype=np.intp)
        by_words, is_blank = np.maximum(answers, ~answers), answers < 0
        clusters = by_words
        nearness: Floats = np.ones(len(rows))
        if self.scope is not None and taxonomy.other is not None:
            is_blank, nearness = rows.is_empty, self.scope.nearness(rows)
            clusters = np.where(nearness < 1, taxonomy.other, clusters)
        reviewed = self._reviewed(rows)
        is_reviewed = reviewed != UNPLACED
        is_blank = is_blank & (~is_reviewed | (reviewed == taxonomy.other))
        return Codes(
            np.where(is_reviewed, reviewed, clusters), by_words, is_reviewed, is_blank, nearness
        )

    def placing(self, rows: Reading) -> Reading:
        """Mark the rows whose cluster does not come from their words."""
        codes = self.code(rows)
        is_placed = codes.is_reviewed | (codes.nearness < 1)
        return rows.having(placed=np.where(is_placed, codes.clusters, UNPLACED))

    def probabilities(self, rows: Reading, codes: Codes) -> Floats:
        """Return each row's probabilities. A stranger has at least a half for Other."""
        chances = self._per_row(rows, self.model.assigner.probabilities, (self.model.n_clusters,))
        kept = np.where(codes.nearness < 1, codes.nearness / 2, 1) * ~codes.is_reviewed
        changed = np.flatnonzero(kept < 1)
        chances[changed] *= kept[changed, None]
        chances[changed, codes.clusters[changed]] += 1 - kept[changed]
        return chances

    def labels(self, rows: Reading, codes: Codes) -> Ints:
        """Return each document's cluster. Of several, it is the one that most of its words have."""
        if rows.owners is None or not len(rows):
            return codes.clusters
        taxonomy, shape = self.model.taxonomy, (len(rows.firsts), self.model.n_clusters)
        masses = sparse.csr_array((self._masses(rows, codes), (rows.owners, codes.clusters)), shape)
        reviewed = taxonomy.reviewed(rows.document_keys[rows.firsts])
        return np.where(reviewed == UNPLACED, np.ravel(masses.argmax(axis=1)), reviewed)

    def by_document(self, rows: Reading, codes: Codes, values: Floats) -> Floats:
        """Average the values of each document's rows, as `labels` weighs those."""
        if rows.owners is None:
            return values
        masses = self._masses(rows, codes)
        masses /= np.bincount(rows.owners, masses)[rows.owners]
        means = sum_by_label(values.reshape(len(rows), -1), rows.owners, masses, len(rows.firsts))
        return np.asarray(means.reshape(-1, *values.shape[1:]))

    def with_clauses(self, rows: Reading, codes: Codes) -> tuple[Reading, Codes]:
        """Return the rows that give documents their themes. Here, those are the rows themselves."""
        return rows, codes

    def mentions(self, rows: Reading, codes: Codes) -> Mentions:
        other = self.model.taxonomy.other
        tags = tags_of(rows.documents, codes.clusters, self.model.n_clusters, other)
        is_blank = np.bincount(rows.documents, ~codes.is_blank) == 0
        return Mentions(tags, rows.weights[rows.firsts], is_blank)

    def outlier_scores(self, rows: Reading) -> Floats:
        """Use the measure that decides on Other: by vectors, which are the better evidence."""
        if self.scope is None:
            scorer = self.model.outliers
            evidence = answer_rows(rows.counts, scorer.evidence, self.model.n_scores, (2,), float)
            return 1 / (1 + scorer.fits(evidence, 0))
        return 1 / (1 + self.scope.fits(rows)) if rows.remoteness is None else rows.remoteness

    def scores(self, rows: Reading) -> Floats:
        """Return each document's log-likelihood gain: the sum of those of its rows."""
        return total_by_label(rows.documents, self._per_row(rows, self.model.scores))

    def _masses(self, rows: Reading, codes: Codes) -> Floats:
        """Weigh a passage by the root of its length. One that is in Other hardly counts."""
        lengths = np.sqrt(np.diff(rows.counts.indptr) + 1.0)
        return np.where(codes.clusters == self.model.taxonomy.other, 1e-9, lengths)

    def _reviewed(self, rows: Reading) -> Ints:
        """A review of a whole document places the passage that fits its theme best."""
        taxonomy = self.model.taxonomy
        if not len(taxonomy.reviewed_keys):
            return np.full(len(rows), UNPLACED)
        placed = taxonomy.reviewed(rows.keys)
        if rows.owners is None:
            return placed
        wanted = taxonomy.reviewed(rows.document_keys)
        is_sent = wanted == taxonomy.other  # which it has only if it has nothing else
        at = np.flatnonzero((wanted != UNPLACED) & ~is_sent)
        shape = (self.model.n_clusters,)
        chances = self._per_row(rows.take(at), self.model.assigner.probabilities, shape)
        merits = chances[np.arange(len(at)), wanted[at]]
        merits += np.where(placed[at] == UNPLACED, 0, np.where(placed[at] == wanted[at], 2, -2))
        at = at[np.lexsort((-merits, rows.owners[at]))]
        is_sent[at[np.diff(rows.owners[at], prepend=-1) > 0]] = True
        return np.where(is_sent, wanted, placed)

    def _label_or_its_complement(self, block: Block) -> Ints:
        """Return ~label for a row with no known word."""
        labels = self.model.assigner.labels(block)
        return np.where(np.diff(block.counts.indptr) > 0, labels, ~labels)

    def _per_row(
        self,
        rows: Reading,
        answer: Callable[[Block], np.ndarray],
        shape: tuple[int, ...] = (),
        dtype: Any = float,
    ) -> np.ndarray:
        if not len(rows):
            return np.zeros((0, *shape), dtype)
        encode = self.model.vocabulary.encode
        return answer_rows(
            rows.counts, lambda b: answer(encode(b)), self.model.n_scores, shape, dtype
        )


@stored("Coder")
@dataclass(frozen=True, eq=False, kw_only=True)
class Coder(Rules):
    """The rules, with what turns texts into their rows, and the rows that they have counted."""

    reader: Reader
    ledger: Ledger

    def familiar_with(self, rows: Reading, clusters: Ints) -> "Coder":
        """Add distinct rows to the scope, so that documents like them are no strangers."""
        if self.scope is None:
            return self
        weights = self.reader.word_weights(self.model)
        return replace(
            self, scope=self.scope.extended(rows, clusters, self.model.taxonomy, weights)
        )

    def clauses(self, sentences: Reading, codes: Codes) -> tuple[Reading, Codes]:
        """Return the clauses that clearly have another theme than their sentence, their owner.

        The first stage judges how clearly, so that no merge or split changes that.
        """
        other = self.model.taxonomy.other
        at = np.flatnonzero(codes.clusters != other)
        rows = self.reader.counted(clauses_of(sentences.take(at)), needs_vectors=False)
        rows, owners = rows.having(owners=None), at[rows.documents]
        own, first = self.code(rows), self.model.assigner.stages[0]
        sureness = self._per_row(rows, lambda block: first.probabilities(block).max(axis=1))
        is_kept = own.is_reviewed | ((sureness > SURE) & ~own.is_blank)
        is_kept &= (own.clusters != codes.clusters[owners]) & (own.clusters != other)
        return rows.having(owners=owners).take(is_kept), own.take(is_kept)

    def with_clauses(self, rows: Reading, codes: Codes) -> tuple[Reading, Codes]:
        """If the rows are sentences, put after each its `clauses`."""
        if rows.owners is None:
            return rows, codes
        clauses, own = self.clauses(rows, codes)
        at = clauses.documents
        starts, keys = clauses.starts + rows.starts[at], rows.document_keys[at]
        clauses = clauses.having(starts=starts, owner_keys=keys)
        both = joined([each.having(owners=None, placed=None) for each in (rows, clauses)])
        both = both.having(owners=np.append(rows.owners, rows.owners[at]))
        order = np.argsort(np.append(np.arange(len(rows)), at), kind="stable")
        return both.take(order), Codes._make(map(np.append, codes, own)).take(order)

    def predict(self, part: Part) -> Ints:
        rows = self.reader.read(part)
        return self.labels(rows, self.code(rows))

    def transform(self, part: Part) -> Floats:
        return self.document_probabilities(self.reader.read(part))

    def document_probabilities(self, rows: Reading) -> Floats:
        codes = self.code(rows)
        return self.by_document(rows, codes, self.probabilities(rows, codes))

    def document_outlier_scores(self, part: Part) -> Floats:
        rows = self.reader.read(part)
        scores = self.outlier_scores(rows)
        return scores if rows.owners is None else self.by_document(rows, self.code(rows), scores)

    def document_scores(self, part: Part) -> Floats:
        return self.scores(self.reader.read(part))

    def total_score(self, part: Part) -> tuple[float, float]:
        """Return the weighted sum of the documents' scores, and that of their weights."""
        rows = self.reader.read(part)
        weights = rows.weights[rows.firsts]
        return float(weights @ self.scores(rows)), float(weights.sum())

    def tag(self, part: Part) -> Sparse:
        """Return the themes of each document's passages, and in a tree of documents its own too."""
        rows = self.reader.read(part, by_passage=True)
        rows, codes = self.with_clauses(rows, self.code(rows))
        documents, clusters = rows.documents, codes.clusters
        if not self.reader.by_passage:
            own = self.predict(part)
            is_sent = self.model.taxonomy.reviewed(rows.document_keys) == self.model.taxonomy.other
            documents = np.append(documents[~is_sent], np.arange(len(own)))
            clusters = np.append(clusters[~is_sent], own)
        return tags_of(documents, clusters, self.model.n_clusters, self.model.taxonomy.other)

    @cached_property
    def counted(self) -> Mentions:
        """The themes of all the documents that the tree has counted."""
        return self.ledger.mentions(self.model.n_clusters, self.model.taxonomy.other)

    def sizes(self, members: Sparse) -> Ints | Floats:
        """Return the size of each set of clusters that a row of `members` marks."""
        return self.counted.of_groups(members).sizes(self.model.taxonomy.other is not None)

    def subject(self, nodes: Nodes) -> Subject:
        """Return what words and names are chosen from. It leaves out the words of one document."""
        reader = self.reader
        is_shown = np.equal(reader.users, SHARED)
        if reader.is_landmark is not None:
            is_shown &= ~reader.is_landmark
        by_character = counts_characters([reader.vectorizer])
        return Subject(self.model, nodes, reader.column_names(), is_shown, by_character)

    def check(self) -> None:
        require(self.reader.n_columns == self.model.vocabulary.n_features, "its widths differ")
        is_inside = self.ledger.clusters.max(initial=0) < self.model.n_clusters
        require(is_inside, "it counts rows in other clusters")
