"""The tuned constants of a fit, each with its reason. The ablation benchmark varies them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a fit searches. None of this is needed to predict, so none of it is saved."""

    # Clusters at the start, per cluster asked for. A fine partition finds small topics, and
    # merging then repairs the splits that cut through a topic.
    overgrowth: int = 3
    # Reassignments of each two-way split, which straighten the border that the moments drew.
    n_split_passes: int = 3
    # A node's moments come from a sample of this many non-zeros, or rows if those are more.
    # Smaller samples miss weak topics, and the clusters that follow are worse.
    split_entries: float = 350_000
    split_rows: float = 1000
    # The share of clusters that survives a round of merging: a third is left after three rounds.
    shrinkage: float = 0.69
    # Reassignments between two rounds of merging. Few documents move after that many.
    n_passes: int = 4
    # A round's middle passes judge only documents whose margin over the next cluster is within
    # this share of their lead over the average one. The others hardly ever move.
    border: float = 0.5
    # Shrinkage and passes in the rounds below the clusters asked for, which only shape the tree.
    coarse_shrinkage: float = 0.4
    n_coarse_passes: int = 3
    # Whether a document is left out of its own cluster, where its rare words would hold it.
    leave_out: bool = True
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
    # Whether rows are divided by the root of their length, so that long ones do not rule.
    damp: bool = True
    # Whether to ignore words of one document, count a footer as one word, and discount copies.
    lone_words: bool = True
    boilerplate: bool = True
    copies: bool = True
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
    # Whether the start comes from moments, or is random.
    start_from_moments: bool = True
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
    # The share of all the likelihood to gain that a cluster must earn under "auto". In real text
    # every further split beats chance, so chance alone would give an unreadable tree.
    cluster_price: float = 1 / 200
