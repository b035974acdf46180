"""Turn a CSV of dated texts into a monthly report: a workbook, a plot and a page.

    python examples/monthly_report.py [tickets.csv]

The file needs the columns `text` and `date`, with dates spelled as in 2026-03-31. Without a file,
made-up support tickets are used. The report is written to the folder `report`. It needs the
`plot` and `excel` extras.
"""

import sys
from pathlib import Path

import pandas as pd

from sklearn_hmom import TopicTree, TopicTrendsDisplay, export_excel, export_html, topic_trends
from sklearn_hmom.datasets import make_tickets

folder = Path("report")
folder.mkdir(exist_ok=True)
if len(sys.argv) > 1:
    df = pd.read_csv(sys.argv[1])
else:
    tickets = make_tickets()
    df = pd.DataFrame({"text": tickets.data, "date": tickets.dates})

texts, dates = df["text"], df["date"]
tree = TopicTree().fit(texts)

table = topic_trends(tree, texts, dates, freq="MS")
export_excel(tree, df, folder / "themes.xlsx", text="text", by="date", freq="MS")
changes = table.loc[table["change"] != "", ["group", "name", "count", "share", "change", "words"]]
if changes.empty:
    print("No theme's share changed by more than chance explains.")
else:
    print(changes.to_string(index=False, formatters={"share": "{:.1%}".format}))
for theme in table[table["trend"] != ""].drop_duplicates("id").itertuples():
    print(f"Over all months, {theme.name} is {theme.trend}.")

display = TopicTrendsDisplay.from_estimator(tree, texts, dates, freq="MS")
display.figure_.savefig(folder / "trends.png", dpi=150)

page = export_html(tree, texts, by=dates, freq="MS", title="Monthly report")
(folder / "themes.html").write_text(page, encoding="utf-8")
print(f"Wrote themes.xlsx, trends.png and themes.html to {folder.resolve()}")
