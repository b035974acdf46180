"""Cluster one-line summaries of SciPy's functions by their words and their meaning.

The meaning comes from the sentence encoder all-MiniLM-L6-v2.
Needs `pip install ".[encoder]"`. The first run downloads the model's ONNX copy (23 MB) from
Hugging Face. With PyTorch installed, SentenceTransformer("all-MiniLM-L6-v2") can take the place of
the class below.
"""

import re

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from sklearn.metrics import normalized_mutual_info_score
from tokenizers import Tokenizer

from sklearn_hmom import TopicTree, export_text
from sklearn_hmom.datasets import load_scipy_docs

# Most of their words are not in SciPy's docstrings.
QUESTIONS = [
    "Make a photo less blurry",
    "What are the odds of five heads in a row?",
    "Get rid of the hum in my recording",
]


class Encoder:
    """A sentence encoder on ONNX Runtime. It pickles as its name."""

    def __init__(self, name):
        self.name = name
        tokenizer = Tokenizer.from_pretrained(name)  # it keeps a text's first 128 tokens
        tokenizer.padding = None
        self.tokenizer = tokenizer.compile()
        options = SessionOptions()
        options.intra_op_num_threads = 1  # one short text is too little work to share
        self.session = InferenceSession(hf_hub_download(name, "onnx/model_quantized.onnx"), options)

    def __reduce__(self):
        return type(self), (self.name,)

    def encode(self, texts):
        # One at a time: a quantized model's answer depends slightly on the rest of its batch.
        return np.array([self._mean_of_tokens(text) for text in texts])

    def _mean_of_tokens(self, text):
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return self.session.run(None, inputs)[0][0].mean(axis=0)


def summary(docstring):
    """Return the first paragraph that is not a signature."""
    paragraphs = docstring.split("\n\n")
    return next((text for text in paragraphs if not re.match(r"[\w.]+\(", text)), "")


def main():
    docs = load_scipy_docs()
    texts, k = [summary(docstring) for docstring in docs.data], len(docs.target_names)
    encoder = Encoder("Xenova/all-MiniLM-L6-v2")
    trees = {"Words": TopicTree(k), "Words and embeddings": TopicTree(k, encoder=encoder)}
    for name, tree in trees.items():
        clusters = tree.fit_predict(texts)
        print(f"{name}: NMI {normalized_mutual_info_score(docs.target, clusters):.2f}")
        for question, cluster in zip(QUESTIONS, tree.predict(QUESTIONS), strict=True):
            subpackage = docs.target_names[np.bincount(docs.target[clusters == cluster]).argmax()]
            print(f"  {question} -> {tree.cluster_names_[cluster]} (mostly {subpackage})")
    print(export_text(tree))


if __name__ == "__main__":
    main()
