import numpy as np
import pytest
from models import PAPER, each_model
from numpy.testing import assert_array_equal
from sklearn.base import is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering
from sklearn_hmom.datasets import make_single_topic

MODELS = [
    SIDIWO(),
    SIDIWO(**PAPER),
    SIDIWO(alpha0=1.0),
    HierarchicalMoMClustering(3),
    HierarchicalMoMClustering(**PAPER),
    HierarchicalMoMClustering("auto"),
]

# The checks' data has two to five columns, which often cannot support the clusters asked for.
few_clusters = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@few_clusters
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_check_estimator(model):
    results = estimator_checks.check_estimator(model)
    assert len(results) >= 40
    assert {result["status"] for result in results} == {"passed"}


@few_clusters
def test_a_guided_tree_fails_only_the_checks_that_give_more_themes_than_clusters():
    model = HierarchicalMoMClustering("auto", guided=True)
    results = estimator_checks.check_estimator(model, on_fail=None)
    errors = [str(result["exception"]) for result in results if result["status"] != "passed"]
    assert len(results) - len(errors) >= 35
    assert all("themes are given, but n_clusters=" in error for error in errors)


@few_clusters
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("model", [SIDIWO(), HierarchicalMoMClustering(3)], ids=str)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_set_output_transform_polars",
    ],
)
def test_checks_that_check_estimator_leaves_out(model, check):
    getattr(estimator_checks, check)(type(model).__name__, model)


@each_model()
def test_the_clustering_checks_assertions_hold_on_counts(make):
    corpus = make_single_topic(60, n_topics=3, random_state=0)
    model = make(3).fit(corpus.data.toarray().tolist())
    assert is_clusterer(model)
    assert adjusted_rand_score(corpus.target, model.labels_) > 0.9
    assert_array_equal(model.labels_, make(3).fit_predict(corpus.data))
    assert model.labels_.dtype in (np.int32, np.int64)
    assert_array_equal(np.unique(model.labels_), [0, 1, 2])


@each_model("tree", "paper-tree", "flat", "paper-flat")
def test_fractions_in_few_columns_like_the_checks_data_give_real_clusters(make):
    target = np.arange(60) % 2
    X = np.array([[3, 1, 0.5], [0.5, 1, 3]])[target] + np.random.default_rng(0).random((60, 3))
    assert adjusted_rand_score(target, make(2).fit_predict(X)) == 1


@each_model("tree", "flat")
def test_pipeline_and_grid_search_on_text(make):
    rng = np.random.default_rng(0)
    themes = ["goal team match coach league", "bread flour oven yeast dough"]
    texts = [" ".join(rng.choice(themes[i % 2].split(), 8)) for i in range(40)]
    pipeline = make_pipeline(CountVectorizer(), make(2))
    name = pipeline.steps[-1][0]
    search = GridSearchCV(pipeline, {f"{name}__weighting": ["balanced", "pooled"]}, cv=2)
    best = search.fit(texts).best_estimator_
    assert search.best_score_ > 0
    assert_array_equal(best.predict(["the coach", "an oven"]), best[-1].labels_[:2])
    best[-1].set_output(transform="pandas")
    assert list(best.transform(texts).columns) == [f"{name}0", f"{name}1"]


@pytest.mark.parametrize("attribute", ["components_", "weights_"])
def test_unfitted_attributes_say_so(attribute):
    with pytest.raises(NotFittedError):
        getattr(SIDIWO(), attribute)


@pytest.mark.parametrize(
    ("model", "name", "values"),
    [
        (SIDIWO, "n_components", [0, 2.0, True, "auto", None]),
        (SIDIWO, "alpha0", [-0.1, np.nan, np.inf, True, None]),
        (HierarchicalMoMClustering, "n_clusters", [0, -1, 2.5, "many", None]),
        (HierarchicalMoMClustering, "max_depth", [-1, 1.5, "auto"]),
        (HierarchicalMoMClustering, "min_cluster_size", [0, 0.5, None]),
        (HierarchicalMoMClustering, "weighting", ["tfidf", None]),
        (HierarchicalMoMClustering, "refine", ["yes", 1, None]),
        (HierarchicalMoMClustering, "n_jobs", [0, 1.5, "all", True]),
        (HierarchicalMoMClustering, "verbose", ["loud", -1]),
        (HierarchicalMoMClustering, "random_state", [-1, "seed", 0.5]),
    ],
)
def test_bad_parameters_name_the_cause_and_the_remedy(model, name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"{name}=.* is not valid. Pass "):
            model(**{name: value}).fit([[1, 2], [3, 0]])
