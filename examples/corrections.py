"""Correct a tree through a spreadsheet: write out its doubts, and read the answers back."""

import numpy as np
import pandas as pd

from sklearn_hmom import TopicTree, document_info
from sklearn_hmom.datasets import make_tickets

tickets = make_tickets()
texts, subjects = pd.Series(tickets.data, name="text"), pd.Series(tickets.target)
tree = TopicTree().fit(texts)

rows = document_info(tree, texts).join(texts)
doubtful = rows.nsmallest(100, "probability")[["text", "name", "runner_up"]]
doubtful.assign(correction="").to_csv("review.csv", index_label="row")

# A reviewer would now fill in the last column where the theme is wrong. These tickets are made up
# and their subjects known, so the theme that holds most of a subject stands in for that answer.
right = rows["name"].groupby(subjects).transform(lambda names: names.mode()[0])
sheet = pd.read_csv("review.csv", index_col="row")
sheet["correction"] = right[right != rows["name"]]
sheet.to_csv("review.csv")

review = pd.read_csv("review.csv", dtype=str)
corrected = tree.move(review["text"], review["correction"])  # blank rows are left alone

print(review.dropna().head(3).drop(columns="row").to_string(index=False, max_colwidth=70))
n_changed = np.sum(corrected.predict(texts) != tree.labels_)
print(f"\n{review['correction'].count()} corrections changed the theme of {n_changed} tickets.")
for title, model in {"Before": tree, "After": corrected}.items():
    print(f"{title}: {np.sum(model.cluster_names_[model.predict(texts)] != right)} are wrong")
