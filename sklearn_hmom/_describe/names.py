"""Name a tree's nodes, and tell when a name no longer holds. See docs/method-views.md."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from .._utils.checks import spelling
from .._utils.typing import Floats
from .nodes import ROOT_NAME, Subject
from .phrases import TextSample, lower
from .terms import (
    BETWEEN_TERMS,
    FEW,
    GOOD_LETTERS,
    HALF,
    MOST,
    RARE,
    SHORT_LETTERS,
    Head,
    Lexicon,
    Term,
    words_in,
)
from .words import FUNCTION_WORDS, MIN_STEM, are_forms, shorten

MAX_LETTERS = 48
MAX_TERMS, MAX_GROUP_TERMS = 3, 5
N_RIVALS = 4  # the best unused key words, among which each further term is chosen
MIN_SCORE = 0.3  # of a further word, as a share of the first one's
JOINED = 0.2  # two terms become one phrase if it is in this share of the first one's documents
# A name ends on MORE if it covers less than this of a cluster's documents, or a group's clusters.
MORE, WHOLE_CLUSTER, WHOLE_GROUP = "…", 1 / 3, 0.8
N_PARTS = 12  # a group's largest clusters, whose own words may name it
TOUCHED = 0.25  # a cluster is covered by a word that is half as common there as it need be
MIN_GAIN, MIN_EXTRA_GAIN = 0.01, 0.06  # of a word for a group; and once that is covered
MIN_JUDGED = 20  # texts of a node, where its name can be judged only by texts
UNSHARED = 0.8  # the merit of a group's word that is in the name of none of its parts


class _Draft(NamedTuple):
    """The terms of a name, and how much of its node they cover."""

    terms: list[Term]
    coverage: float


class NameWriter:
    """Writes names from a model's words. A sample of each cluster's texts adds phrases."""

    def __init__(self, subject: Subject, samples: list[TextSample] | None = None) -> None:
        self.tree, self.ids = subject.nodes, subject.model.taxonomy.ids
        self.lexicon = Lexicon(subject, samples or [TextSample([])] * len(self.tree.leaves))
        self._drafts: dict[int, _Draft] = {}

    def names(
        self, nodes: Iterable[int], taken: Iterable[str] = (), former: Mapping[str, int] = {}
    ) -> list[str]:
        """Return a distinct name for each node.

        None is in `taken`, or a name that another node keeps. `former` has names that only the
        node which they lead to may get again.
        """
        tree, nodes = self.tree, [int(node) for node in nodes]
        wanted, names, siblings = set(nodes), {}, _Siblings()
        kept = {node: name for node, name in enumerate(tree.names) if name and node not in wanted}
        owners = {_key(name): node for name, node in former.items()}
        owners |= {_key(name): -1 for name in (*taken, *kept.values())}
        for node in kept.keys() & tree.clusters.keys():
            siblings.add(node, kept[node])
        self.lexicon.rank(wanted)
        # Clusters choose before groups, and large ones first.
        for node in sorted(wanted, key=lambda n: (tree.n_clusters[n], -tree.sizes[n], n)):
            choices = self._choices(node, siblings)
            names[node] = next(name for name in choices if owners.get(_key(name), node) == node)
            owners[_key(names[node])] = node
            if node in tree.clusters:
                siblings.add(node, names[node])
        return [names[node] for node in nodes]

    def is_outdated(self, node: int, name: str) -> bool:
        """Return True if a generated name no longer holds, and a truer one is to be had.

        The limits are well below those for a new name, so that names do not flicker.
        """
        lexicon, is_cluster = self.lexicon, node in self.tree.clusters
        n_texts = sum(len(lexicon.samples[c].texts) for c in lexicon.clusters_of(node))
        if (lexicon.is_sampled and n_texts < MIN_JUDGED) or not lexicon.heads(node):
            return False
        texts = BETWEEN_TERMS.split(name.partition(" (")[0])
        # A word of a phrase will do, or the phrase would give way to its own words.
        words = [lexicon.words[column] for text in texts for column in lexicon.columns_of(text)]
        coverage = self._coverage(node, words)
        lead, is_own = self._lead(node, [text for text in texts if text != MORE])
        if coverage >= (HALF if is_cluster else MOST) and lead >= FEW and is_own:
            return False
        if not (new := [term.text for term in self._draft(node).terms]):
            return False
        new_lead, new_is_own = self._lead(node, new)
        says_more = not set(lexicon.columns_of(new[0])) <= set(lexicon.columns_of(texts[0]))
        return (
            self._coverage(node, new) > 2 * coverage
            or (MORE not in texts and coverage < MOST * self._whole(node))
            or (lead < RARE and new_lead > 1.25 * lead)
            or (says_more and new_is_own and not is_own)
        )

    def _coverage(self, node: int, texts: list[str]) -> float:
        """Return how much of a node some terms cover, if they occur independently."""
        if not texts:
            return 0
        shares = np.column_stack([self.lexicon.shares_of(text) for text in texts])
        if node in self.tree.clusters:
            return 1 - float(np.prod(1 - shares[self.tree.clusters[node]]))
        return self._group_coverage(node, self._touches(node, shares).max(axis=1))

    def _lead(self, node: int, texts: list[str]) -> tuple[float, bool]:
        """Return the share of a cluster with the first term, and whether it is no other's by far.

        Each term of a group stands for some part, so there it is the touch of the weakest.
        """
        lexicon = self.lexicon
        if node not in self.tree.clusters:
            shares = np.column_stack([lexicon.shares_of(text) for text in texts])
            return float(self._touches(node, shares).max(axis=0).min()), True
        columns = lexicon.columns_of(texts[0])
        share = min((lexicon.use(node, column)[0] for column in columns), default=0)
        return share, not all(lexicon.belongs_elsewhere(node, column, 2) for column in columns)

    def _whole(self, node: int) -> float:
        return WHOLE_CLUSTER if node in self.tree.clusters else WHOLE_GROUP

    def _draft(self, node: int) -> _Draft:
        if node not in self._drafts:
            if node in self.tree.clusters:
                self._drafts[node] = self._stock_answers(node) or self._cluster_draft(node)
            else:
                self._drafts[node] = self._group_draft(node)
        return self._drafts[node]

    def _choices(self, node: int, siblings: "_Siblings") -> Iterator[str]:
        """Yield names for a node without end, best first."""
        lexicon, cluster = self.lexicon, self.tree.clusters.get(node)
        if node == 0 and cluster is None:
            yield ROOT_NAME
        terms, coverage = self._draft(node)

        def written(terms: list[Term]) -> str:
            if coverage < self._whole(node):
                return f"{_listed(terms)}, {MORE}"
            return _united(terms) if cluster is None else _listed(terms)

        def with_one_of(heads: Iterable[Head]) -> Iterator[str]:
            kept = terms[: MAX_TERMS - 1]
            for head in itertools.filterfalse(partial(lexicon.is_piece, node), heads):
                term = lexicon.term(node, head, SHORT_LETTERS)
                if not any(map(term.repeats, terms)) and len(written([*kept, term])) <= MAX_LETTERS:
                    yield written([*kept, term])

        unnamed = "topics" if cluster is None else f"topic {self.ids[cluster]}"
        name = written(terms) if terms else unnamed
        if cluster is not None and (rivals := siblings.saying(name)):
            # Add a word that is at least twice as common here as in the clusters of those names.
            yield from with_one_of(
                head
                for head in lexicon.heads(node)
                if head.share >= max(FEW, *(2 * lexicon.use(r, head.column)[0] for r in rivals))
            )
        yield name
        yield from with_one_of(lexicon.heads(node))
        yield from (f"{shorten(name, GOOD_LETTERS)} ({number})" for number in itertools.count(2))

    # Clusters

    def _stock_answers(self, node: int) -> _Draft | None:
        """Return the short texts, given again and again, that are most of a cluster."""
        lexicon, cluster = self.lexicon, self.tree.clusters[node]
        terms: list[Term] = []
        coverage = 0.0
        for text, share in lexicon.samples[cluster].answers:
            # The texts may be a batch, so the model's own counts must agree.
            words = words_in(text)
            columns = [lexicon.columns[word] for word in words if word in lexicon.columns]
            held = min((lexicon.use(node, column)[0] for column in columns), default=0)
            term = Term(text, tuple(words), min(share, held))
            if term.share < FEW or not lexicon.may_show(text):
                continue
            if any(
                set(other.words) <= set(words) or set(words) <= set(other.words) for other in terms
            ):
                coverage += term.share
            elif (
                coverage < MOST
                and len(terms) < MAX_TERMS
                and len(_listed([*terms, term])) <= GOOD_LETTERS
            ):
                terms, coverage = [*terms, term], coverage + term.share
        return _Draft(terms, coverage) if coverage >= HALF else None

    def _cluster_draft(self, node: int) -> _Draft:
        """Start from the best key word, and add terms until they describe most of the cluster."""
        lexicon, cluster = self.lexicon, self.tree.clusters[node]
        if not (heads := lexicon.heads(node)):
            return _Draft([], 0)
        # Rare words are the last resort, and among them the commonest comes first.
        heads = sorted(heads, key=lambda head: -min(head.share, FEW))
        heads = list(itertools.dropwhile(partial(lexicon.is_piece, node), heads)) or heads
        # The first term tells the cluster from the others.
        # A rare word does so only if the common ones are far more another cluster's: those draw
        # their documents away.
        is_lost = all(lexicon.belongs_elsewhere(node, h.column, 2) for h in heads if h.share >= FEW)
        least = FEW / 2 if is_lost else FEW
        own = (
            h for h in heads if h.share >= least and not lexicon.belongs_elsewhere(node, h.column)
        )
        first = next(itertools.filterfalse(partial(lexicon.is_piece, node), own), heads[0])
        others = [head for head in heads if head is not first]
        terms = [lexicon.term(node, first, GOOD_LETTERS if first.share >= HALF else SHORT_LETTERS)]
        covered, coverage = self._covered(cluster, terms)

        def gain(head: Head) -> float:
            """A word's score, which doubles if none of its texts have a term of the name yet."""
            having = lexicon.samples[cluster].having(lexicon.words[head.column])
            return head.score * (1 + _novelty(set(having), covered, coverage))

        while others and len(terms) < MAX_TERMS:
            n_words = sum(term.n_words for term in terms)
            is_clear = coverage >= (HALF if len(terms) == 1 else MOST) and first.precision >= HALF
            if (n_words >= MAX_TERMS and coverage >= HALF) or (n_words > 1 and is_clear):
                break
            others.remove(head := max(others[:N_RIVALS], key=lambda h: (h.share >= FEW, gain(h))))
            # A word may be weaker, and even rare, where the name so far says too little.
            is_needed = coverage < HALF or (n_words == 1 and not (is_clear and coverage >= MOST))
            is_common = head.share >= FEW or (
                coverage < WHOLE_CLUSTER
                and head.share >= first.share / (4 if n_words == 1 else 1.5)
            )
            is_strong = head.score >= first.score * MIN_SCORE ** (2 if is_needed else 1)
            if is_common and (is_strong or coverage < WHOLE_CLUSTER):
                longer = self._extended(terms, node, head)
                if longer and len(_listed(longer)) <= GOOD_LETTERS:
                    terms = longer
                    covered, coverage = self._covered(cluster, terms)
        return _Draft(terms, coverage)

    def _covered(self, cluster: int, terms: list[Term]) -> tuple[set[int], float]:
        """Return the sampled texts that hold a term, and the share of the cluster that does.

        The model counts each word, and the texts tell how far the terms overlap.
        """
        sample, covered, coverage = self.lexicon.samples[cluster], set[int](), 0.0
        for term in terms:
            having = set.intersection(*(set(sample.having(word)) for word in term.words))
            share = max(float(self.lexicon.shares_of(term.text)[cluster]), term.share)
            coverage = min(max(coverage + share * _novelty(having, covered, coverage), share), 1)
            covered |= having
        return covered, coverage

    def _extended(self, terms: list[Term], node: int, head: Head) -> list[Term] | None:
        """Return the terms with one for `head`, or None if it would only repeat them."""
        lexicon, word = self.lexicon, self.lexicon.words[head.column]
        is_said = any(map(Term(word, tuple(word.split()), 0).repeats, terms))
        if is_said or lexicon.is_piece(node, head):
            return None
        if node in self.tree.clusters and not lexicon.is_run(head):
            # "identity" and "verify" become "verify my identity".
            joint = lexicon.term(node, head, GOOD_LETTERS, joining=True)
            repeated = [other for other in terms if joint.repeats(other)]
            is_fuller = len(repeated) == 1 and lower(repeated[0].text) in lower(joint.text)
            if is_fuller and joint.share >= JOINED * repeated[0].share:
                return [joint if other in repeated else other for other in terms]
        for term in (lexicon.term(node, head, letters) for letters in (SHORT_LETTERS, 0)):
            is_letter = len(term.text) == 1 and term.text.isascii()  # mostly a piece of a code
            if not (terms and is_letter) and not any(map(term.repeats, terms)):
                return [*terms, term]
        return None

    # Groups

    def _group_draft(self, node: int) -> _Draft:
        """Take in turn the word that adds most to how far the clusters are touched."""
        lexicon, clusters = self.lexicon, self.lexicon.clusters_of(node)
        masses = self._masses(node)
        parts = self.tree.leaves[clusters[np.argsort(-masses, kind="stable")[:N_PARTS]]].tolist()
        own = (head for part in parts for head in lexicon.heads(part)[:2])
        columns = (lexicon.commonest_form(node, h.column) for h in (*own, *lexicon.heads(node)))
        heads = [lexicon.head(node, column) for column in dict.fromkeys(columns)]
        touches = self._touches(node, lexicon.shares([head.column for head in heads]))
        worth = lexicon.key_words.worth
        merits = np.array([h.precision * worth[h.column] for h in heads])
        # Of two words that do about as well, take the one that a reader meets again in a theme.
        named = {w for part in parts for w in words_in(_listed(self._draft(part).terms))}
        merits *= [1 if lexicon.words[h.column] in named else UNSHARED for h in heads]
        terms: list[Term] = []
        touched = np.zeros(len(clusters))
        for _ in heads:
            gains = masses @ (touches - touched[:, None]).clip(min=0)
            best = int((gains * merits).round(12).argmax())
            is_covered = self._group_coverage(node, touched) >= WHOLE_GROUP
            least = MIN_EXTRA_GAIN if is_covered else MIN_GAIN * bool(terms)
            if len(terms) == MAX_GROUP_TERMS or gains[best] * merits[best] <= least:
                break
            merits[best] = 0
            longer = self._extended(terms, node, heads[best])
            if longer and len(_listed(longer)) <= MAX_LETTERS - len(f", {MORE}"):
                terms, touched = longer, np.maximum(touched, touches[:, best])
        return _Draft(terms, self._group_coverage(node, touched))

    def _masses(self, node: int) -> Floats:
        """Return the weight of each of a group's clusters, which add up to 1."""
        sizes = self.lexicon.key_words.usage.sizes[self.lexicon.clusters_of(node)] + 1e-300
        masses: Floats = sizes / sizes.sum()
        return masses

    def _touches(self, node: int, shares: Floats) -> Floats:
        """Return how far each word stands for each of a group's clusters, from 0 to 1.

        `shares` are those of the words in all clusters. A word counts fully if it is in half of
        a cluster, or as common as the cluster's own best word, and not at all if as common outside.
        """
        lexicon, clusters = self.lexicon, self.lexicon.clusters_of(node)
        outside = lexicon.key_words.usage.sizes.copy()
        outside[clusters] = 0
        elsewhere = outside @ shares / max(outside.sum(), 1e-300)
        bests = [lexicon.heads(leaf)[:1] for leaf in self.tree.leaves[clusters].tolist()]
        enough = np.clip([best[0].share if best else 1 for best in bests], FEW, HALF)
        touches: Floats = ((shares[clusters] - elsewhere) / enough[:, None]).clip(0, 1) ** 2
        return touches

    def _group_coverage(self, node: int, touched: Floats) -> float:
        return float(self._masses(node) @ (touched >= TOUCHED))


class _Siblings:
    """The clusters' names so far, by the stems of their words."""

    def __init__(self) -> None:
        self._by_stem: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)

    def add(self, node: int, name: str) -> None:
        for word in words_in(name):
            self._by_stem[word[:MIN_STEM]].append((node, word))

    def saying(self, name: str) -> set[int]:
        """Return the nodes whose names have a form of every content word of this one."""
        holders = [
            {node for node, other in self._by_stem[word[:MIN_STEM]] if are_forms(word, other)}
            for word in words_in(name)
            if word not in FUNCTION_WORDS
        ]
        return set.intersection(*holders) if holders else set()


def _novelty(having: set[int], covered: set[int], coverage: float) -> float:
    """Return the share of a term's texts that lack the earlier terms; with no texts, by chance."""
    return (len(having - covered) + 1 - coverage) / (len(having) + 1)


def _key(name: str) -> frozenset[str]:
    """Two names are the same if they have the same terms, in any case and order."""
    return frozenset(BETWEEN_TERMS.split(spelling(name))) - {spelling(MORE)}


def _listed(terms: Sequence[Term]) -> str:
    return ", ".join(term.text for term in terms)


def _united(terms: Sequence[Term]) -> str:
    return " & ".join(filter(None, [_listed(terms[:-1]), _listed(terms[-1:])]))
