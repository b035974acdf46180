"""Measure how often trends are found rightly and wrongly, and time them for a million texts."""

import time

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, TopicTree, topic_trends
from sklearn_hmom.datasets import make_tickets

N_DISTINCT, N_DOCUMENTS, N_CLUSTERS, N_RUNS = 20_000, 1_000_000, 40, 3
N_THEMES, N_MONTHS, PER_MONTH, N_TABLES = 40, 20, 200, 200

rng = np.random.default_rng(0)
words = np.array([f"theme{theme}" for theme in range(N_THEMES)])
model = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(N_THEMES)).fit(words.repeat(20))
assert len(set(model.predict(words))) == N_THEMES
months = pd.date_range("2024-01-01", periods=N_MONTHS, freq="MS").repeat(PER_MONTH)
n = len(months)


def table(shares=0.05, copies=1, weights=None):
    """Count distinct texts, in which theme 0 has these shares by month, and the others the rest."""
    is_first = rng.random(n) < np.broadcast_to(shares, N_MONTHS).repeat(PER_MONTH)
    themes = np.where(is_first, 0, rng.integers(1, N_THEMES, n))
    texts = np.array([f"{word} case{row}" for row, word in enumerate(words[themes])])
    found = topic_trends(model, texts.repeat(copies), months.repeat(copies), sample_weight=weights)
    return found.assign(is_first=found["cluster"] == model.predict(words[:1])[0])


def has_any(found):
    return (found["change"] + found["trend"]).ne("").any()


def first(found, column):
    return found.loc[found["is_first"], column].tolist()


def burst(month, share):
    return np.where(np.arange(N_MONTHS) == month, share, 0.05)


trials = {
    "any flag or trend, with no real change": lambda: has_any(table()),
    "  and every row twice": lambda: has_any(table(copies=2)),
    "  and rows repeated 3 times on average": lambda: has_any(
        table(copies=rng.geometric(1 / 3, n))
    ),
    "  and lognormal weights": lambda: has_any(table(weights=rng.lognormal(size=n))),
    "a drift from 10% to 3% is falling": lambda: (
        first(table(np.linspace(0.1, 0.03, N_MONTHS)), "trend")[0] == "falling"
    ),
    "a last month at 20%, not 5%, is up": lambda: (
        first(table(burst(19, 0.2)), "change")[-1] == "up"
    ),
    "a last month at 50% is also rising": lambda: first(table(burst(19, 0.5)), "trend")[0] != "",
    "a month after a third one at 50% is down": lambda: (
        "down" in first(table(burst(2, 0.5)), "change")
    ),
}
print(f"Share of {N_TABLES} tables of {N_THEMES} themes, in {N_MONTHS} months of {PER_MONTH} texts")
for name, trial in trials.items():
    print(f"{name:<42} {np.mean([trial() for _ in range(N_TABLES)]):.3f}")

distinct = make_tickets(N_DISTINCT).data
tree = TopicTree(N_CLUSTERS).fit(distinct)
texts = pd.Series(distinct).sample(N_DOCUMENTS, replace=True, random_state=0, ignore_index=True)
moments = rng.integers(5 * 365 * 24 * 3600, size=N_DOCUMENTS)  # 60 months, in no order
dates = pd.Series(pd.to_datetime(moments, unit="s", origin="2021-01-01"))
written = dates.dt.strftime("%Y-%m-%d")

tasks = {
    "predict": lambda: tree.predict(texts),
    "topic_trends, datetimes": lambda: topic_trends(tree, texts, dates, freq="MS"),
    "topic_trends, dates as text": lambda: topic_trends(tree, texts, written, freq="MS"),
}
seconds = {name: [] for name in tasks}
for _ in range(N_RUNS):
    for name, task in tasks.items():
        start = time.process_time()
        task()
        seconds[name].append(time.process_time() - start)

print(f"CPU seconds, best of {N_RUNS}, and their ratio to predict")
for name, runs in seconds.items():
    print(f"{name:<28} {min(runs):6.2f} {min(runs) / min(seconds['predict']):6.2f}")
