"""Review a tree through a workbook, let it learn from that, and audit the result.

It needs the `excel` extra, and writes review.xlsx and audit.xlsx to a new temporary folder.
"""

import tempfile
from pathlib import Path

import pandas as pd
from openpyxl import load_workbook

from sklearn_hmom import TopicTree, audit, export_excel, suggest_documents
from sklearn_hmom.datasets import make_tickets

tickets, folder = make_tickets(), Path(tempfile.mkdtemp())
df = pd.DataFrame({"date": tickets.dates, "text": tickets.data})
tree = TopicTree(8).fit(df["text"])  # too few for the ten subjects, so the review opens some

# These tickets are made up and their subjects known, so code can stand in for a colleague.
subjects = pd.Series([tickets.target_names[each].capitalize() for each in tickets.target])
main_subjects = subjects.groupby(tree.cluster_ids_[tree.labels_]).agg(lambda some: some.mode()[0])


def fill_in(path, *, renames):
    """Call each theme by its main subject, in one category, and write each ticket's subject."""
    book = load_workbook(path)
    for id_, category, name, *_ in book["Codebook"].iter_rows(min_row=2):
        if renames and name.value != "Other":
            category.value, name.value = "Support", main_subjects[id_.value]
    for *_, review, index in book["Documents"].iter_rows(min_row=2):
        review.value = subjects[index.value]
    book.save(path)


def read(path):
    """Return the codebook, and the reviews in the rows of df."""
    sheets = pd.read_excel(path, sheet_name=None, keep_default_na=False)
    return sheets["Codebook"], sheets["Documents"].set_index("index")["review"].reindex(df.index)


# Teach the tree on the rows that it asks for.
rows = suggest_documents(tree, df["text"], 100)
export_excel(tree, df.iloc[rows], folder / "review.xlsx", text="text")
fill_in(folder / "review.xlsx", renames=True)
codebook, reviews = read(folder / "review.xlsx")
named = tree.apply_codebook(codebook)
taught = named.refit(df["text"], reviews)

# Measure it on other tickets, drawn at random.
sample = df[~df["text"].isin(df["text"].iloc[rows])].sample(200, random_state=0)
export_excel(taught, sample, folder / "audit.xlsx", text="text")
fill_in(folder / "audit.xlsx", renames=False)
checked = read(folder / "audit.xlsx")[1]

print(audit(taught, df["text"], checked))
print(f"\nBefore the review, the accuracy was {audit(named, df['text'], checked).accuracy:.0%}.")
print(f"The workbooks are in {folder}")
