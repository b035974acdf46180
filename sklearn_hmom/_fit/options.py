"""What every fit starts from: its options, its tuned constants and its checked corpus."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._data.corpus import Corpus, Result
from .._data.sample import Sample, Survey, search_sample, survey_corpus
from .._data.vocabulary import Vocabulary
from .._model.mixture import Mixture
from .._model.routing import Routing
from .._model.topic_model import TopicModel
from .._model.tree import build_tree
from .._moments.products import Scheme
from .._moments.split import MAX_STEPS
from .._refine.assign import Assignment
from .._utils.typing import Floats, Ints
from .guidance import Guidance


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a fit searches. None of this is needed to predict, so none of it is saved."""

    # Clusters at the start, per cluster asked for. A fine partition finds small topics, and
    # merging then repairs the splits that cut through a topic.
    overgrowth: int = 3
    # Documents of fewer distinct words than this have few pairs, so their topics barely show in the
    # moments. They get more Lanczos steps, and this many clusters at the start, or twice the usual.
    short_length: float = 25.0
    short_start: int = 36
    # Lanczos steps for each two-way split. More gain nothing on many long documents.
    n_split_steps: int = 5
    # Reassignments of each two-way split, which straighten the border that the moments drew.
    n_split_passes: int = 3
    # A node's moments come from a sample of this many non-zeros, or rows if those are more.
    # Smaller samples miss weak topics, and the clusters that follow are worse.
    split_entries: float = 150_000
    split_rows: float = 1000
    # The share of clusters that survives a round of merging: a third is left after three rounds.
    shrinkage: float = 0.69
    # Reassignments between two rounds of merging. Few documents move after that many.
    n_passes: int = 4
    # A round's middle passes judge only documents whose margin over the next cluster is within
    # this share of their lead over the average one. The others hardly ever move.
    border: float = 0.3
    # Shrinkage and passes in the rounds below the clusters asked for, which only shape the tree.
    coarse_shrinkage: float = 0.4
    n_coarse_passes: int = 2
    # They read this many non-zeros, but at least this many rows of each leaf. Reading all takes
    # a fifth of a fit, and adds 0.002 to the NMI of a cut.
    coarse_entries: float = 40_000
    coarse_rows: int = 25
    # Odds of background per share of new words: where documents are independent draws from their
    # topic, and where they are far from it, as text is.
    odds_per_novelty: tuple[float, float] = (3.0, 100.0)
    # The most odds of background. Beyond this, scores are linear in the counts and gain no more.
    max_odds: float = 4.0
    # In text, smoothing grows with a cluster's mass to this power while there are over twice the
    # clusters asked for. Under the final power of a half, large ones would drain the others.
    fine_size_power: float = 0.8
    # Counts in text are read to this power, since a word's repeats say less than its first use.
    count_power: float = 0.7
    # Beyond this many median lengths a document adds no more to its center. A few huge ones would
    # otherwise crowd the rest out of whichever cluster they join.
    max_length: float = 4.0
    # A function word is in over this share of the documents, and says less about their cluster
    # than this share of what an average word says. Rarer words have too few uses to be so judged.
    common_share: float = 0.03
    least_information: float = 0.5
    # Weights grow with information to this power. More would let a few words decide.
    boost: float = 0.25
    # A cluster with fewer documents than this, and under this share of the mean size, is merged
    # first. Nothing is confused with a stray or its copies, so it would otherwise keep a leaf.
    stray_documents: float = 10.0
    stray_share: float = 0.05
    # The worst-fitting share of documents, which is offered a cluster after the first round.
    misfit_share: float = 0.01
    # Nats between a typical document's best cluster and its average one. This calibrates the
    # probabilities, and through them the overlap that merging goes by.
    contrast: float = 6.0
    # Overlap that every pair of clusters is credited with. A small, sharp subtopic is hardly ever
    # confused with the rest of its topic, and would otherwise outlast the border of two large ones.
    min_confusion: float = 0.02
    # A pair's overlap is divided by both clusters' total overlap to this power. A half gives a
    # cosine; over all the merges of a tree that lets one branch swallow leaf after leaf.
    merge_evenness: float = 0.5
    tree_evenness: float = 1.0
    # How many documents an example counts as, in its theme's center.
    example_weight: float = 5.0
    # With fewer documents than this, a small theme is lost in the noise of the moments, and a
    # search costs little. It then takes more passes, from a finer start.
    few_documents: int = 2000
    # The most overgrowth of that start, and the fewest documents to each of its clusters.
    fine_overgrowth: int = 8
    fine_size: int = 10

    def for_texts(self) -> "Settings":
        """Give documents of any length the finer start: beside reading texts, it costs little."""
        return replace(self, short_length=np.inf)

    def for_search(
        self, n_documents: int, n_entries: int, n_clusters: int, *, choose: bool, guided: bool
    ) -> "Settings":
        """Return these settings, made more thorough where the search has more to decide."""
        # Slower merging gives themes one more round to draw in their documents. A search for the
        # number starts so fine that it has rounds to spare.
        settings = replace(self, shrinkage=0.78 if guided else 0.6) if guided or choose else self
        is_short = n_entries < self.short_length * n_documents
        if not (choose or is_short or n_documents < self.few_documents):
            return settings
        settings = replace(settings, n_split_steps=MAX_STEPS)
        if choose:  # each round is scored, so the fine ones must be good in themselves
            return replace(settings, split_entries=350_000, n_passes=6, border=0.4, stray_share=0.2)
        if n_documents >= self.few_documents:
            finer = min(self.short_start // n_clusters, 2 * self.overgrowth)
            return replace(settings, overgrowth=max(finer, self.overgrowth))
        # Start from up to k² clusters, so that the smallest theme gets one.
        finer = min(n_clusters, self.fine_overgrowth, n_documents // (self.fine_size * n_clusters))
        return replace(settings, overgrowth=max(finer, self.overgrowth), n_passes=10, border=np.inf)


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """An estimator's parameters, checked. It holds no documents, so Dask can ship it."""

    n_clusters: int | None  # None to choose
    least_clusters: int = 1  # to choose from
    two_levels: bool = False  # also group the clusters into categories
    max_depth: int | None = None
    min_size: float = 0.0  # of a cluster, by sample weight
    refine: bool
    alpha0: float
    scheme: Scheme
    word_weights: Floats | None  # the user's, by column, and by word after `over`; None to learn
    seed: int
    settings: Settings

    @property
    def most_leaves(self) -> int:
        """As many as `max_depth` allows."""
        return int(2 ** min(62 if self.max_depth is None else self.max_depth, 62))

    def over(self, vocabulary: Vocabulary) -> "FitOptions":
        """Return the options for documents that the vocabulary has encoded."""
        weights = None if self.word_weights is None else self.word_weights[vocabulary.words]
        scheme = self.scheme._replace(has_counts=vocabulary.has_counts)
        return replace(self, scheme=scheme, word_weights=weights)


class Training(NamedTuple):
    """A checked corpus over the words in use, and the options to fit it with."""

    corpus: Corpus
    survey: Survey
    options: FitOptions
    guidance: Guidance | None = None

    def on_sample(self, search: Callable[[Sample], Result], n_clusters: int) -> Result:
        """Call `search` on a sample that is large enough for `n_clusters`."""
        size = self.survey.sample_size(n_clusters)
        return search_sample(self.corpus, self.survey, size, self.options.seed, search)

    def sampled_share(self, n_clusters: int) -> float:
        """The share of the rows that `on_sample` reads."""
        return min(self.survey.sample_size(n_clusters) / self.survey.n_rows, 1)


class Fit(NamedTuple):
    """A model, and the cluster that it gives each training document."""

    model: TopicModel
    labels: Ints
    themes: Ints | None = None  # in a guided fit, each cluster's theme or NO_THEME
    categories: Ints | None = None  # if they were asked for, each cluster's category, from 0


def prepare(corpus: Corpus, options: FitOptions, examples: Guidance | None = None) -> Training:
    """Check every value, and narrow the corpus to the words in use."""
    corpus.report("reading", 0)
    corpus = corpus.cache_if_small()
    survey = survey_corpus(corpus)
    options = options.over(survey.vocabulary)
    if options.word_weights is not None and not options.word_weights.any():
        raise ValueError(
            'word_weights is 0 for every word of X. Give some a positive weight, or pass "auto".'
        )
    corpus = corpus.map(survey.vocabulary.encode).cache_if_small()
    if examples is not None and len((examples := examples.over(survey.vocabulary)).themes):
        options = replace(options, least_clusters=len(np.unique(examples.themes)))
        return Training(corpus, survey, options, examples)
    return Training(corpus, survey, options)


def fit_of(
    training: Training,
    assigned: Assignment,
    topics: Mixture,
    routing: Routing,
    word_weights: Floats | None,
    split_nodes: Ints | None = None,
    *,
    is_em_corrected: bool = False,
) -> Fit:
    """Gather the parts of a model: a tree if there are `split_nodes`, and else flat topics."""
    vocabulary, (labels, statistics, usage, _) = training.survey.vocabulary, assigned
    tree = None
    if split_nodes is not None:
        n_rows = np.bincount(labels, minlength=len(split_nodes) + 1)
        tree = build_tree(split_nodes, n_rows, topics.counts)
    model = TopicModel(vocabulary, statistics, topics, routing, tree, word_weights, usage)
    has_blanks = len(labels) > training.survey.n_rows
    return Fit(replace(model, is_em_corrected=is_em_corrected, has_blanks=has_blanks), labels)
