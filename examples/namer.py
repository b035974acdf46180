"""Have a small language model name the themes of SciPy's docstrings.

    pip install transformers torch
    python examples/namer.py [MODEL]

MODEL is an instruction-tuned model on the Hugging Face Hub, or a folder that holds one. The default
is a download of under 1 GB and runs on a CPU. A larger or a hosted model writes better names: any
function from a prompt to a string will do.
"""

import sys

from sklearn.pipeline import make_pipeline
from transformers import AutoModelForCausalLM, AutoTokenizer

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, suggest_names
from sklearn_hmom.datasets import load_scipy_docs

name = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-360M-Instruct"
tokenizer = AutoTokenizer.from_pretrained(name)
language_model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")


def namer(prompt):
    # Beginning the answer keeps a small model from writing a sentence.
    chat = [
        {"role": "user", "content": prompt},
        {"role": "assistant", "content": 'The general topic of all these documents is "'},
    ]
    inputs = tokenizer.apply_chat_template(
        chat, continue_final_message=True, return_dict=True, return_tensors="pt"
    )
    tokens = language_model.generate(**inputs, max_new_tokens=16, do_sample=False)
    answer = tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return answer.partition('"')[0]


texts = load_scipy_docs().data
pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(12)).fit(texts)

print(f"{'Without a language model':50}With it")
written = suggest_names(pipe, texts, namer=namer)
for own, new in zip(suggest_names(pipe, texts), written, strict=True):
    print(f"{own:50}{new}")
