"""From reviews to the share of customers who mention each theme, with a quote. It needs pandas.

usage: mentions.py [FILE.csv], where the file has a column `text`. By default, reviews are made up.
"""

import sys

import pandas as pd

from sklearn_hmom import TopicTree, topic_info
from sklearn_hmom.datasets import make_survey

reviews = pd.read_csv(sys.argv[1])["text"] if sys.argv[1:] else make_survey().data
tree = TopicTree(passages=True).fit(reviews)
themes = topic_info(tree, reviews).drop(tree.other_cluster_)

print("Of those who wrote something, each of whom may mention several themes:\n")
for theme in themes.sort_values("share", ascending=False).itertuples():
    print(f'{theme.share:4.0%}  {theme.name}\n      "{theme.document}"')
