"""Make a coder of the parts of a TopicTree that was saved in format 3."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from .._model.topic_model import TopicModel
from .._numeric.sparse import total_by_label
from .._vectorizers import TextVectorizer
from .._vectorizers.vocabulary import forgotten
from .coder import Coder
from .counting import named
from .fitting import top_categories, with_found_categories
from .ledger import Ledger
from .reader import SHARED, UNUSED, Reader


def coder_of_format_3(reader: Reader, model: TopicModel, generated: Collection[str]) -> Coder:
    """The tree's top nodes become its categories. Other nodes keep only the user's names."""
    taxonomy = model.taxonomy
    themes = tuple(replace(each, is_given=each.name not in generated) for each in taxonomy.themes)
    groups = tuple(replace(each, is_given=each.name not in generated) for each in taxonomy.groups)
    model = replace(model, taxonomy=replace(taxonomy, themes=themes, groups=groups))
    taxonomy = with_found_categories(model, top_categories(model)).taxonomy
    groups = tuple(each for each in taxonomy.groups if each.is_given or each.is_category)
    model = replace(model, taxonomy=replace(taxonomy, groups=groups))

    # Which document has used a word is not known, so any later one makes it a shared word.
    usage, vocabulary = model.document_counts, model.vocabulary
    n_users = total_by_label(vocabulary.words, usage.counts.sum(axis=0), vocabulary.n_features)
    users = np.select(
        [n_users >= 2 * usage.one_document, n_users > 0], [SHARED, SHARED + 1], UNUSED
    )
    # Saving it again must not lose a word that a weight, a pin or another vectorizer's sum needs.
    is_word = np.ones(len(users), bool) if reader.is_landmark is None else ~reader.is_landmark
    if (is_needed := forgotten(reader.vectorizer, np.arange(is_word.sum()))) is not None:
        if isinstance(reader.vectorizer, TextVectorizer) and model.assigner.pins is None:
            is_needed &= reader.word_weights(model) > 0
        users[np.flatnonzero(is_word)[is_needed]] = SHARED
    reader = replace(reader, users=users.astype(np.uint32))
    return named(Coder(model, reader=reader, ledger=Ledger.without_keys(model)))
