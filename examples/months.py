"""Keep one tree over the months: fit, name and save it, then add each month's tickets.

The tickets are made up. One theme is missing from the months that the tree is fitted on.
"""

import tempfile
from pathlib import Path

import joblib
import pandas as pd

from sklearn_hmom import TopicTree
from sklearn_hmom.datasets import make_tickets

made_up = make_tickets()
tickets = pd.DataFrame({"text": made_up.data, "month": pd.PeriodIndex(made_up.dates, freq="M")})
is_first = tickets["month"] <= "2026-03"

tree = TopicTree().fit(tickets["text"][is_first])
(refunds,) = tree.predict(["Please refund my money"])
tree = tree.rename({refunds: "Refunds"})
# Store ids: unlike numbers and generated names, they outlast edits.
tickets.loc[is_first, "id"] = tree.cluster_ids_[tree.labels_]

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder) / "tree.joblib"
    joblib.dump(tree, file)

    # Each later month is a job of its own: load, add the batch, save.
    for month, texts in tickets[~is_first].groupby("month")["text"]:
        tree = joblib.load(file).partial_fit(texts, grow=True)
        tickets.loc[texts.index, "id"] = tree.cluster_ids_[tree.labels_]
        joblib.dump(tree, file)
        new = tree.cluster_names_[tree.new_clusters_].tolist()
        print(f"{month}: {len(texts)} tickets, new themes: {new or 'none'}")

themes = tickets["id"].map(dict(zip(tree.cluster_ids_, tree.cluster_names_, strict=True)))
print("", pd.crosstab(themes.rename("theme"), tickets["month"]).to_string(), sep="\n")
