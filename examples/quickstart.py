"""Find and name the themes of some support tickets, and sort new ones. Nothing is downloaded."""

from sklearn_hmom import TopicTree
from sklearn_hmom.datasets import make_tickets

texts = make_tickets().data  # any list of strings
print(f"{len(texts):,} made-up tickets of an online shop, such as:")
for text in texts[:3]:
    print(f"  {text}")

tree = TopicTree().fit(texts)
print(f"\n{tree}\n\nNew tickets, and their themes:")

new = ["I was charged twice", "My parcel is late", "Locked out of my account", "Any job openings?"]
for text, cluster in zip(new, tree.predict(new), strict=True):
    print(f"  {text:26} -> {tree.cluster_names_[cluster]}")
