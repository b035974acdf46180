"""The themes, their tree and their trends as one self-contained web page."""

import html
import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from scipy import sparse

from .._data.frames import cells
from .._describe.examples import describe_classes
from .._describe.listing import printable
from .._describe.words import key_words_of, shorten
from .._labels.classifier import TopicClassifier
from .._model.mentions import whole_if_possible
from .._utils.typing import Sparse
from .counted import Counted
from .documents import excerpt
from .groups import Groups, read_groups
from .layout import branch_colors
from .outline import MAX_NAME_LETTERS, Entry, build_outline, shown_words
from .source import Source, find_source
from .trends import Trends, level_trends

DOCUMENTS_PER_NODE = 3
EXCERPT_LETTERS, MAX_DESCRIPTION = 600, 2000
SCRIPTS = "parts.js", "search.js", "trends.js", "details.js", "report.js", "page.js"

Key = int | str  # of a quote: its row of X, and for a passage also where that starts
Item = dict[str, Any]  # a node or a class, as the scripts read it


def export_html(
    model: Any,
    X: Any = None,
    *,
    by: Any = None,
    freq: Any = None,
    title: str = "Themes",
    documents: Iterable[Any] | None = None,
    sample_weight: Any = None,
    n_words: int = 20,
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> str:
    """Return a web page of the categories and themes, with their words, quotes and trends.

    It can be searched, and prints as a report. The page is one file that loads nothing else.
    Words, names and documents appear as text, whatever markup they contain.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. Flat topics are listed under one root. The themes
        of a :class:`TopicClassifier` are its classes.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them. If given, they are what the page counts. It then quotes 600
        characters of three typical documents or passages for each theme and group of themes, and of
        one for each rise. Quotes lose their markup, and e-mail addresses, long numbers and the
        paths of links are masked. People's names and street addresses are not.
    by : array-like of shape (n_documents,), default=None
        Each document's date or segment, as in :func:`topic_trends`. The page then lists the
        changes, shows each theme's trend, and gives each quote its date or segment.
    freq : str or pandas offset, default=None
        The length of a period, as in :func:`topic_trends`.
    title : str, default="Themes"
        The heading of the page and of the printed report.
    documents : array-like of shape (n_documents,), default=None
        What to quote for each row of X, such as its title. It is shown as it is, without masking.
        By default, the text in X: of a table, the columns that the pipeline reads as text, else the
        one with the most text.
    sample_weight : array-like of shape (n_documents,), default=None
        Each document's weight in a survey, as in :func:`topic_trends`.
    n_words : int, default=20
        Words per theme. The search covers these, the names, descriptions, quotes and segments.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    str
        The page. It is pure ASCII, so any encoding saves it.

    See Also
    --------
    typical_documents : How the documents are chosen.
    export_text : The tree as text.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, export_html
    >>> texts = ["late goal wins match", "goal wins cup match", "moon orbit probe", "probe to moon"]
    >>> pipe = make_pipeline(CountVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> page = export_html(pipe, texts)
    >>> page.startswith("<!DOCTYPE html>"), "late goal wins match" in page
    (True, True)
    """
    columns = {"by": by, "documents": documents, "sample_weight": sample_weight}
    _check_companions(X, freq, columns)
    if not isinstance(title, str):
        raise ValueError(f'title={title!r:.60} is not valid. Pass a text, such as "Support, June".')
    source = find_source(model, leaf_names, feature_names)
    counted = None if X is None else source.code(X, quotes=True, **columns)
    page = _Page.of(source, counted, n_words)
    page.content["isWeighted"] = sample_weight is not None
    if counted is not None:
        groups = None if by is None else read_groups(counted.columns["by"], freq)
        quotes = _Quotes(counted, groups)
        page.add_quotes(counted, quotes, n_words)
        if groups is not None:
            page.add_trends(counted, quotes, groups)
        page.content.update(excerpts=quotes.excerpts, captions=quotes.captions)
    return _render(_line(title), page.content)


def _check_companions(X: Any, freq: Any, columns: dict[str, Any]) -> None:
    for name, value in columns.items():
        if X is None and value is not None:
            raise ValueError(
                f"{name} was given without X. Pass X too: the same documents, as the model takes "
                "them."
            )
    if columns["by"] is None and freq is not None:
        raise ValueError("freq was given without by. Pass by too: the date of each document.")


class _Quotes:
    """Collects the texts that the page shows, and the date or segment of each."""

    def __init__(self, counted: Counted, groups: Groups | None) -> None:
        self.counted, self.groups = counted, groups
        self.is_chosen = "documents" in counted.columns
        self.texts = counted.quotable.texts
        if self.is_chosen:
            self.texts = cells(counted.columns["documents"])[counted.quoted]
        if self.texts is None:
            raise ValueError(
                "X holds no texts, so the page has nothing to show for its rows. Pass documents= "
                "too, with a text or title for each row of X."
            )
        self.excerpts: dict[Key, str] = {}
        self.captions: dict[Key, str] = {}

    def add(self, row: int) -> Key:
        """Quote a row of `Counted.quotable`, and return its key."""
        document, starts = int(self.counted.quoted[row]), self.counted.quotable.starts
        key = document if starts is None or self.is_chosen else f"{document}:{starts[row]}"
        self.excerpts[key] = excerpt(self.texts[row], EXCERPT_LETTERS, is_chosen=self.is_chosen)
        if self.groups is not None:
            self.captions[key] = _line(self.groups.caption(document))
        return key


@dataclass(frozen=True)
class _Page:
    """The data that the scripts read, and views of its items."""

    source: Source
    content: dict[str, Any]
    members: Sparse  # the clusters of each of the nodes
    themes: list[Item]  # in the order of their Level
    categories: dict[int, Item]  # by id

    @classmethod
    def of(cls, source: Source, counted: Counted | None, n_words: int) -> "_Page":
        clusters = source.training if counted is None else counted.clusters
        tree, level, taxonomy = source.outline(clusters), source.level(), source.model.taxonomy
        outline = build_outline(source, n_words=n_words, max_depth=None, mentions=clusters)
        nodes = [_node(*pair) for pair in zip(outline, branch_colors(outline), strict=True)]
        members = tree.members[[entry.node for entry in outline]]
        _set(nodes, "size", clusters.of_groups(members).sizes(with_blanks=False).tolist())
        by_node = {entry.node: node for entry, node in zip(outline, nodes, strict=True)}
        for leaf, theme in zip(tree.leaves.tolist(), taxonomy.themes, strict=True):
            by_node[leaf]["description"] = excerpt(
                theme.description, MAX_DESCRIPTION, is_chosen=True
            )
        if source.classifier is None:
            themes, classes = [by_node[leaf] for leaf in tree.leaves[level.numbers]], []
        else:
            themes = classes = _classes(source, source.classifier, n_words)
        _set(themes, "label", [_line(label) for label in source.labels_of(level)])
        mentions = clusters if counted is None else counted.mentions
        nodes[0]["size"] = mentions.total
        is_multilabel = source.classifier is not None and source.classifier._is_multilabel
        content = {
            "nodes": nodes,
            "classes": classes,
            "excerpts": {},
            "captions": {},
            "blank": float(mentions.weights @ mentions.is_blank),
            "overlaps": bool(source.by_passage or is_multilabel),
        }
        pairs = zip(taxonomy.categories, tree.categories, strict=True)
        return cls(source, content, members, themes, {each.id: by_node[at] for each, at in pairs})

    def add_quotes(self, counted: Counted, quotes: _Quotes, n_words: int) -> None:
        source, rows = self.source, counted.quotable
        nodes, classes = self.content["nodes"], self.content["classes"]
        _set(nodes, "rows", source.typical(rows, self.members, DOCUMENTS_PER_NODE))
        if classes:
            members = counted.mentions.tags[counted.quoted].T.tocsr()
            counts = rows.block().counts[:, source.model.vocabulary.words].sorted_indices()
            found = describe_classes(source.subject, counts, members, n_words, DOCUMENTS_PER_NODE)
            _set(classes, "size", counted.mentions.sizes(with_blanks=False).tolist())
            for item, (words, typical) in zip(classes, found, strict=True):
                item |= {"words": shown_words(words) or item["words"], "rows": typical}
        for item in nodes + classes:
            item["rows"] = list(dict.fromkeys(map(quotes.add, item["rows"])))

    def add_trends(self, counted: Counted, quotes: _Quotes, groups: Groups) -> None:
        """Give themes and categories the results of their tables; test other nodes as themes."""
        assert counted.keys is not None
        source, mentions = self.source, counted.clusters.of_groups(self.members)
        trends = Trends.of(groups, mentions, counted.keys, source.model.n_clusters)
        _set_trends(self.content["nodes"], trends, quotes)
        if self.categories:
            level = source.level("category")
            items = [self.categories[each] for each in level.ids.tolist()]
            _set_trends(items, level_trends(source, counted, groups, level), quotes)
        trends = level_trends(source, counted, groups, source.level())
        _set_trends(self.themes, trends, quotes)
        self.content["groups"] = {
            "titles": [_line(title) for title in groups.titles],
            "totals": trends.totals.tolist(),
            "areThin": trends.is_thin.tolist(),
            "note": groups.note,
            "arePeriods": groups.are_periods,
            "undated": float(counted.mentions.total - trends.totals.sum())
            * (groups.codes < 0).any(),
        }


def _node(entry: Entry, color: str) -> Item:
    return {
        "title": entry.title,
        "name": entry.name,
        "parent": entry.parent,
        "depth": entry.depth,
        "clusters": entry.n_clusters,
        "isCategory": entry.is_category,
        "isOther": entry.is_other,
        "words": entry.words,
        "inName": [word for word in entry.words if word not in entry.other_words],
        "color": color,
        "rows": [],
    }


def _classes(source: Source, classifier: TopicClassifier, n_words: int) -> list[Item]:
    """Describe each class, for lack of documents, by the leaves that it is the likeliest in."""
    is_likeliest = classifier.classes_.astype(object)[:, None] == classifier.topic_labels_
    words = key_words_of(source.subject, sparse.csr_array(is_likeliest.astype(np.intp)), n_words)
    sizes = (classifier.class_shares_ * source.nodes.sizes[0]).round().tolist()
    return [
        {
            "title": f"class {number}",
            "size": size,
            "clusters": 1,
            "words": shown_words(words[number]),
            "inName": [],
            "rows": [],
        }
        for number, size in enumerate(sizes)
    ]


def _line(name: str) -> str:
    return printable(shorten(name, MAX_NAME_LETTERS))


def _set_trends(items: list[Item], trends: Trends, quotes: _Quotes) -> None:
    for theme, item in enumerate(items):
        item |= {
            "counts": whole_if_possible(trends.counts[:, theme]).tolist(),
            "changes": [],
            "drift": None,
        }
        if sign := trends.drifts[theme].item():
            ends = [[trends.share_in(end, theme), trends.title_of(end)] for end in trends.ends]
            item["drift"] = {"sign": sign, "ends": ends}
    for cell in trends.flagged():
        change = {
            "group": cell[0],
            "sign": trends.changes[cell].item(),
            "usual": trends.usual_shares[cell].item(),
        }
        if special := trends.special.get(cell):
            change |= {"words": shown_words(special.words), "quote": quotes.add(special.row)}
        items[cell[1]]["changes"].append(change)


def _set(items: list[Item], key: str, values: list[Any]) -> None:
    for item, value in zip(items, values, strict=True):
        item[key] = value


def _render(title: str, content: dict[str, Any]) -> str:
    # Without a "<", nothing in the data can end its script element or open a comment.
    data = json.dumps(content).replace("<", r"\u003c")
    template = Template(_read("page.html"))
    heading = html.escape(title).encode("ascii", "xmlcharrefreplace").decode()
    script = "".join(map(_read, SCRIPTS))
    style = _read("page.css") + _read("report.css")
    return template.substitute(title=heading, style=style, script=script, data=data)


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="ascii")
