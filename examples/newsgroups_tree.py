"""Write the topic tree of 20 Newsgroups as text and as a picture.

The posts were collected by Ken Lang. scikit-learn downloads them on first use, unless a file of
texts is given. The picture needs matplotlib.
"""

import argparse
import gzip
import json
from pathlib import Path

from sklearn.datasets import fetch_20newsgroups

from sklearn_hmom import TopicTree, TopicTreeDisplay, export_text


def read_posts(path: Path | None) -> list[str]:
    if path is None:
        return fetch_20newsgroups(subset="all", remove=("headers", "footers", "quotes")).data
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", nargs="?", type=Path, help='a .jsonl.gz file with a "text" a line')
    parser.add_argument("--output", type=Path, default="docs", help="a folder (default: docs)")
    arguments = parser.parse_args()

    tree = TopicTree(20).fit(read_posts(arguments.posts))

    text = export_text(tree, n_words=3)
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "newsgroups_tree.txt").write_text(text + "\n", encoding="utf-8")
    display = TopicTreeDisplay.from_estimator(tree, n_words=3)
    display.figure_.savefig(arguments.output / "newsgroups_tree.png", dpi=130)
    print(f"Wrote newsgroups_tree.txt and newsgroups_tree.png to {arguments.output}")


if __name__ == "__main__":
    main()
