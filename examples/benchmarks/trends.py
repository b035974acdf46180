"""Time a table of trends for a million dated texts, beside predicting their clusters."""

import time

import numpy as np
import pandas as pd

from sklearn_hmom import TopicTree, topic_trends
from sklearn_hmom.datasets import make_tickets

N_DISTINCT, N_DOCUMENTS, N_CLUSTERS, N_RUNS = 20_000, 1_000_000, 40, 3

rng, distinct = np.random.default_rng(0), make_tickets(N_DISTINCT).data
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
