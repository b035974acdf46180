"""The page in headless Chromium. Skipped without it, unless HMOM_REQUIRE_BROWSER=1."""

import os
import shutil
from importlib.util import find_spec

import numpy as np
import pytest

from sklearn_hmom import export_html

# These keep Chromium from contacting its maker's services.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SELECTED = '[aria-selected="true"]'


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium")
    if chromium is None or find_spec("playwright") is None:
        stop = pytest.fail if os.environ.get("HMOM_REQUIRE_BROWSER") == "1" else pytest.skip
        stop("The browser tests need `chromium` on PATH, and `pip install playwright`.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Open a page, and afterwards check that it raised nothing and loaded nothing else."""
    path, events = tmp_path / "tree.html", []

    def record(event):
        events.append(getattr(event, "url", event))

    def open_page(html, width=1280, height=720):
        path.write_text(html, encoding="ascii")
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(path.as_uri())
        return tab

    for name in ("request", "pageerror"):
        tab.on(name, record)
    yield open_page
    for name in ("request", "pageerror"):
        tab.remove_listener(name, record)
    assert {str(event).partition("#")[0] for event in events} == {path.as_uri()}


@pytest.fixture
def page(show, news, words):
    options = {"n_words": 2, "feature_names": words, "leaf_names": ["hockey", "baseball", None]}
    documents = ["On pucks", "On bats", "On orbits"]
    return show(export_html(news, np.eye(8)[[2, 4, 6]], documents=documents, **options))


@pytest.fixture(scope="module")
def large_html(balanced):
    """300 leaves. Cluster i has the words at 6i to 6i + 5."""
    words = [f"w{column}" for column in range(1800)]
    words[6 * 236 + 2 : 6 * 236 + 4] = "hockey", "ice"
    words[6 * 3], words[6 * 7], words[6 * 9] = "police", "iceberg", "Zürich"
    words[6 * 35 : 6 * 36] = ["שלום", "עולם", "c++", "ספר", "בית", "ילד"]
    names = {35: "A very long name " * 9, 236: "Winter sports"}
    X = np.eye(1, 1800, 6 * 35)
    documents = ["@dana שלום עולם, מה נשמע?"]
    options = {"documents": documents, "feature_names": words, "leaf_names": names, "n_words": 6}
    return export_html(balanced(300), X, **options)


@pytest.fixture(params=[390, 800, 1280])
def width(request):
    return request.param


@pytest.fixture
def large(show, large_html, width):
    return show(large_html, width)


def box(page, selector):
    return page.eval_on_selector(selector, "part => part.getBoundingClientRect().toJSON()")


def is_centered(page):
    row, pane = box(page, SELECTED), box(page, "#scroller")
    return abs(row["top"] + row["bottom"] - pane["top"] - pane["bottom"]) / 2 < row["height"]


def rows(page):
    return page.locator(".row:not([hidden]) .title").all_text_contents()


def press(page, *keys):
    """Press keys, and return the title of the row that then has the focus."""
    for key in keys:
        page.keyboard.press(key)
    return page.evaluate("document.activeElement.querySelector('.title')?.textContent")


def test_the_mouse_folds_and_selects(page):
    assert rows(page) == ["node 0", "cluster 2", "node 1", "cluster 0", "cluster 1"]
    sport = page.get_by_role("treeitem").filter(has_text="node 1")
    sport.locator(".toggle").click()
    assert page.get_by_role("treeitem").count() == 3
    assert sport.get_attribute("aria-expanded") == "false"
    sport.click()
    page.get_by_role("treeitem").filter(has_text="baseball").click()
    assert page.text_content("h2") == "cluster 1: baseball"
    assert page.text_content("#summary") == "30 documents (2.4%)"
    assert page.locator(".chips li").all_text_contents() == ["bat", "pitch"]
    assert page.locator("blockquote").all_inner_texts() == ["Row 1\n\nOn bats"]
    page.click("#collapse")
    assert rows(page) == ["node 0", "cluster 2", "node 1"]
    assert page.text_content("h2") == "node 1"


def test_the_keyboard_reaches_everything(page):
    assert press(page, "Tab", "Tab", "Tab", "Tab") == "node 0"
    assert press(page, "ArrowUp", "ArrowDown", "ArrowDown", "ArrowRight") == "cluster 0"
    assert press(page, "ArrowLeft", "ArrowLeft", "End") == "node 1"
    assert len(rows(page)) == 3
    assert press(page, "ArrowRight", "End") == "cluster 1"
    assert press(page, "Home", "Enter") == "node 0"
    assert rows(page) == ["node 0"]
    press(page, "Space")
    assert len(rows(page)) == 5


def test_search_finds_folded_words_and_names(page):
    page.click("#collapse")
    press(page, "/", "P", "u")
    assert rows(page) == ["cluster 0", "node 1"]
    assert page.locator(".row:not([hidden]) mark").all_text_contents() == ["puck", "puck"]
    page.fill("#search", ".*(")
    assert (rows(page), page.text_content("#status")) == ([], "No match")
    page.fill("#search", "baseball")
    assert press(page, "Enter") == "cluster 1"
    assert press(page, "Escape") == "cluster 1"
    assert len(rows(page)) == 5


def test_markup_stays_text(show, news):
    markup = '</script><script>document.title = "ran"</script><!-- <img src="x"> &amp; 月'
    options = {"documents": [markup], "leaf_names": [markup] * 3, "feature_names": [markup] * 8}
    page = show(export_html(news, np.eye(8)[[6]], **options))
    page.fill("#search", "<img")
    assert len(rows(page)) == 5
    assert press(page, "Enter") == "cluster 2"
    assert page.text_content("h2") == f"cluster 2: {markup}"
    assert page.text_content("blockquote") == f"Row 0{markup}"
    assert page.locator(".chips li").first.text_content() == markup
    assert (page.title(), page.locator("img").count()) == ("Topic tree", 0)


def test_one_leaf(show, news):
    page = show(export_html(news.cut(1)))
    assert rows(page) == ["cluster 0"]
    assert page.text_content("#status") == "1,250 documents in 1 cluster"


def test_500_leaves_start_folded(show, balanced):
    page = show(export_html(balanced(500)))
    assert len(rows(page)) == 41
    page.click("#expand")
    assert len(rows(page)) == 999


def test_the_bottom_of_a_very_deep_tree_is_reached_and_on_screen(show, deep):
    page = show(export_html(deep, n_words=1, leaf_names=["bottom"] + [None] * 2000))
    page.fill("#search", "bottom")
    assert press(page, "Enter", "Escape") == "cluster 0"
    assert page.get_attribute(":focus", "aria-level") == "2001"
    box, pane = (
        page.locator(":focus .words").bounding_box(),
        page.locator("#scroller").bounding_box(),
    )
    assert pane["x"] < box["x"] < box["x"] + 100 < box["x"] + box["width"] < pane["width"]
    assert pane["y"] <= box["y"] < pane["y"] + pane["height"]


def test_keys_work_at_once_and_escape_centers_the_match(large):
    assert press(large, "ArrowDown") == rows(large)[1]
    assert press(large, "/", *"hockey", "Escape") == "cluster 236"
    assert is_centered(large)
    shown = rows(large)
    assert press(large, "ArrowDown") == shown[shown.index("cluster 236") + 1]
    large.click("#expand")
    assert is_centered(large)
    assert press(large, "ArrowUp") == "cluster 236"
    press(large, "End", "Escape")
    assert is_centered(large)


def test_a_node_is_found_by_number_or_name_linked_to_and_copied(large):
    for query, found in ("node 236", "node 236"), ("winter", "cluster 236"):
        large.fill("#search", query)
        assert rows(large) == [found]
    large.fill("#search", "Cluster 236")
    press(large, "Escape")
    large.reload()
    assert press(large) == "cluster 236"
    assert is_centered(large)
    large.click("#copy-words")
    words = "w1416, w1417, hockey, ice, w1420, w1421"
    assert large.evaluate("navigator.clipboard.readText()") == words
    large.click("#copy-link")
    assert large.evaluate("navigator.clipboard.readText()").endswith("tree.html#cluster-236")
    large.evaluate("location.hash = '#node-5'")
    large.wait_for_selector("h2:text-is('node 5')")


def test_search_ranks_whole_words_first_and_keeps_the_selection_if_nothing_matches(large):
    def clusters(query):
        large.fill("#search", query)
        return [title for title in rows(large) if title.startswith("cluster")]

    assert clusters("ice") == ["cluster 236", "cluster 7", "cluster 3"]
    assert clusters("ice hockey") == clusters("hockey, winter") == ["cluster 236"]
    assert clusters("police hockey") == []
    assert clusters("zurich") == ["cluster 9"]
    # On the way to no match, "h" and "ho" match another node.
    press(large, "Escape", "/", *"hox")
    assert large.is_visible("#nothing")
    assert large.text_content("h2") == press(large, "Escape") == "cluster 9"


def test_long_names_leave_sizes_whole_and_hebrew_runs_from_the_right(large):
    large.fill("#search", "cluster 35")
    press(large, "Escape")
    size = box(large, f"{SELECTED} .size")
    assert large.text_content(f"{SELECTED} .size") == "45"
    assert size["right"] <= box(large, SELECTED)["right"] <= box(large, "#scroller")["right"]
    for words in f"{SELECTED} .words > span", ".chips li":
        first, second = (box(large, f"{words}:nth-child({place})") for place in (1, 2))
        assert second["right"] <= first["left"]
    directions = "parts => parts.map((part) => getComputedStyle(part).direction)"
    parts = ".chips li:nth-child(3) span, blockquote p"
    assert large.eval_on_selector_all(parts, directions) == ["ltr", "rtl"]


def test_both_panes_stay_usable_at_double_zoom(show, large_html, width):
    page = show(large_html, width // 2, 360)
    assert min(box(page, pane)["height"] for pane in ("#scroller", "#details")) > 240
    assert page.evaluate("document.documentElement.scrollWidth") == width // 2
    assert press(page, "/", *"hockey", "Escape") == "cluster 236"
    size = box(page, f"{SELECTED} .size")
    assert 0 < size["top"] < size["bottom"] < 360
    assert size["right"] < box(page, "#scroller")["right"]


def test_words_are_copied_where_the_clipboard_is_closed_to_scripts(page):
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    press(page, "End")
    page.click("#copy-words")
    assert page.evaluate("navigator.clipboard.readText()") == "bat, pitch"
