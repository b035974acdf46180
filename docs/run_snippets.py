"""Run the Python blocks of Markdown pages, each page in a namespace of its own.

With --write, a `text` block that directly follows a Python block is replaced by what that prints.
"""

import argparse
import contextlib
import io
import re
from pathlib import Path

BLOCK = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?P<shown>\n```text\n.*?^```\n)?", re.MULTILINE | re.DOTALL
)


def run(page, write):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "snippet"}

    def with_output(block):
        # Leading newlines make a traceback show the page's own line numbers.
        source = "\n" * text.count("\n", 0, block.start("code")) + block["code"]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(source, page, "exec"), namespace)
        lines = "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())
        return f"```python\n{block['code']}```\n" + (
            f"\n```text\n{lines}```\n" * bool(block["shown"])
        )

    updated, n_blocks = BLOCK.subn(with_output, text)
    if write:
        page.write_text(updated, encoding="utf-8")
    print(f"{page.name}: {n_blocks} snippets")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    for page in arguments.pages:
        run(page, arguments.write)
