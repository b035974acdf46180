"""The page in headless Chromium, or with HMOM_BROWSER=firefox in an installed Firefox.

Skipped without the browser, unless HMOM_REQUIRE_BROWSER=1. Firefox ESR 153 needs playwright 1.60:
version 1.66 sends it a command that it does not know.
"""

import html
import os
import re
import shutil
import subprocess
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from sklearn_hmom import TextVectorizer, TopicClassifier, export_codebook, export_html

# These keep the browsers from contacting their makers' services.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FIREFOX_OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}
SELECTED = '[aria-selected="true"]'
IS_FIREFOX = os.environ.get("HMOM_BROWSER") == "firefox"
emulating = pytest.mark.skipif(IS_FIREFOX, reason="playwright emulates this only in Chromium")


@pytest.fixture(scope="module")
def tab():
    names = ["firefox", "firefox-esr"] if IS_FIREFOX else ["chromium"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None or find_spec("playwright") is None:
        stop = pytest.fail if os.environ.get("HMOM_REQUIRE_BROWSER") == "1" else pytest.skip
        stop(f"The browser tests need `{names[0]}` on PATH, and `pip install playwright`.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if IS_FIREFOX:
            browser = playwright.firefox.launch(
                executable_path=path, channel="moz-firefox", firefox_user_prefs=FIREFOX_OFFLINE
            )
            yield browser.new_page()
        else:
            browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
            yield browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Open a page, and afterwards check that it raised nothing and loaded nothing else."""
    path, events = tmp_path / "tree.html", []

    def record(event):
        events.append(getattr(event, "url", event))

    def open_page(content, width=1280, height=720, *, fragment="", as_tree=False):
        path.write_text(content, encoding="ascii")
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto("about:blank")
        tab.goto(path.as_uri() + fragment)
        if as_tree:
            tab.click("#show-tree")
        return tab

    for name in ("request", "pageerror"):
        tab.on(name, record)
    yield open_page
    for name in ("request", "pageerror"):
        tab.remove_listener(name, record)
    assert {str(event).partition("#")[0] for event in events} <= {path.as_uri()}


@pytest.fixture
def small_html(news, words):
    options = {"n_words": 2, "feature_names": words, "leaf_names": ["hockey", "baseball", None]}
    documents = ["On pucks", "On bats", "On orbits"]
    X, sizes = np.eye(8)[[2, 4, 6]], [1200, 30, 20]
    return export_html(news, X.repeat(sizes, 0), documents=np.repeat(documents, sizes), **options)


@pytest.fixture
def page(show, small_html):
    return show(small_html, as_tree=True)


@pytest.fixture(scope="module")
def large_html(balanced):
    """300 leaves. Cluster i has the words at 6i to 6i + 5."""
    words = [f"w{column}" for column in range(1800)]
    words[6 * 236 + 2 : 6 * 236 + 4] = "hockey", "ice"
    words[6 * 3], words[6 * 7], words[6 * 9] = "police", "iceberg", "Zürich"
    words[6 * 35 : 6 * 36] = ["שלום", "עולם", "c++", "ספר", "בית", "ילד"]
    words[6 * 40 : 6 * 40 + 3] = "أخبار", "مدرسة", "c#"
    names = {35: "A very long name " * 9, 236: "Winter sports"}
    X = np.eye(1, 1800, 6 * 35)
    documents = ["@dana שלום עולם, מה נשמע?"]
    options = {"documents": documents, "feature_names": words, "leaf_names": names, "n_words": 6}
    return export_html(balanced(300), X, sample_weight=[45], **options)


@pytest.fixture(params=[390, 800, 1280])
def width(request):
    return request.param


@pytest.fixture
def large(show, large_html, width):
    return show(large_html, width, as_tree=True)


def box(page, selector):
    return page.eval_on_selector(selector, "part => part.getBoundingClientRect().toJSON()")


def is_centered(page):
    row, pane = box(page, SELECTED), box(page, "#scroller")
    return abs(row["top"] + row["bottom"] - pane["top"] - pane["bottom"]) / 2 < row["height"]


def rows(page):
    return page.locator(".row:not([hidden]) .title").all_text_contents()


def names(page):
    return page.locator(".row:not([hidden]) .name").all_text_contents()


def selected(page):
    return page.text_content(f"{SELECTED} .title")


def copied(page, button):
    """Click a button, and paste what it copied."""
    page.click(button)
    page.wait_for_selector("#copied:text-is('Copied')")
    page.focus("#search")
    page.keyboard.press("ControlOrMeta+v")
    text = page.input_value("#search")
    page.keyboard.press("Escape")
    return text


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
    assert page.text_content("h2") == "baseball"
    assert page.text_content("#summary") == "30 documents (2.4%) \N{MIDDLE DOT} cluster 1"
    assert page.locator(".chips li").all_text_contents() == ["bat", "pitch"]
    assert page.locator("#details blockquote").all_inner_texts() == ["On bats"]
    page.click("#collapse")
    assert rows(page) == ["node 0", "cluster 2", "node 1"]
    assert page.text_content("h2") == "node 1"


def test_the_keyboard_reaches_everything(page):
    page.focus("#search")
    assert press(page, *["Tab"] * 6) == "node 0"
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
    assert rows(page) == ["cluster 0", "node 1", "node 0"]
    assert page.locator(".row:not([hidden]) mark").all_text_contents() == ["puck", "puck", "pucks"]
    page.fill("#search", ".*(")
    assert (rows(page), page.text_content("#status")) == ([], "No match")
    page.fill("#search", "baseball")
    assert press(page, "Enter") == "cluster 1"
    assert press(page, "Escape") == "cluster 1"
    assert len(rows(page)) == 5


def test_markup_stays_text(show, news):
    markup = '</script><script>document.title = "ran"</script><!-- <img src="x"> &amp; 月'
    options = {"documents": [markup], "leaf_names": [markup] * 3, "feature_names": [markup] * 8}
    page = show(
        export_html(news, np.eye(8)[[6]], by=[markup], title=markup, **options), as_tree=True
    )
    page.fill("#search", "<img")
    assert len(rows(page)) == 6
    assert press(page, "Enter", "ArrowDown") == "cluster 2"
    assert page.text_content("h2") == page.text_content("tbody th") == markup
    assert page.text_content("blockquote") == markup * 2
    assert page.locator(".chips li").first.text_content() == markup
    assert (page.title(), page.locator("img").count()) == (markup, 0)


def test_one_leaf(show, news):
    page = show(export_html(news.cut(1)))
    assert rows(page) == ["cluster 0"]
    assert page.text_content("#status") == "1,250 documents in 1 theme"


def test_500_leaves_start_folded(show, balanced):
    page = show(export_html(balanced(500)), as_tree=True)
    assert len(rows(page)) == 41
    page.click("#expand")
    assert len(rows(page)) == 999


def test_the_bottom_of_a_very_deep_tree_is_reached_and_on_screen(show, deep):
    page = show(export_html(deep, n_words=1, leaf_names=["bottom"] + [None] * 1100), as_tree=True)
    page.fill("#search", "bottom")
    assert press(page, "Enter", "Escape") == "cluster 0"
    assert page.get_attribute(":focus", "aria-level") == "1101"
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


@pytest.mark.parametrize("width", [390])
def test_a_node_is_found_by_number_or_name_linked_to_and_copied(large):
    for query, found in ("node 236", "node 236"), ("winter", "cluster 236"):
        large.fill("#search", query)
        assert rows(large) == [found]
    large.fill("#search", "Cluster 236")
    press(large, "Escape")
    large.reload()
    assert press(large) == "cluster 236"
    assert is_centered(large)
    assert copied(large, "#copy-words") == "w1416, w1417, hockey, ice, w1420, w1421"
    assert copied(large, "#copy-link").endswith("tree.html#cluster-236/tree")
    large.evaluate("location.hash = '#node-5'")
    large.wait_for_selector("h2 :text-is('node 5')")


@pytest.mark.parametrize("width", [1280])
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
    assert selected(large) == press(large, "Escape") == "cluster 9"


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
    parts = ".chips li:nth-child(3) span, #details blockquote p"
    assert large.eval_on_selector_all(parts, directions) == ["rtl", "ltr"]


def test_both_panes_stay_usable_at_double_zoom(show, large_html, width):
    page = show(large_html, width // 2, 360)
    assert min(box(page, pane)["height"] for pane in ("#scroller", "#details")) > 240
    assert page.evaluate("document.documentElement.scrollWidth") <= width // 2
    assert press(page, "/", *"hockey", "Escape") == "cluster 236"
    size = box(page, f"{SELECTED} .share")
    assert 0 < size["top"] < size["bottom"] < 360
    assert size["right"] < box(page, "#scroller")["right"]
    page.click(SELECTED)
    assert 0 <= box(page, "h2")["top"] < box(page, "#summary")["bottom"] < 360


def test_words_are_copied_where_the_clipboard_is_closed_to_scripts(page):
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    press(page, "End")
    assert copied(page, "#copy-words") == "bat, pitch"


def test_it_opens_on_themes_by_size_without_a_word_of_nodes(show, small_html):
    page = show(small_html)
    assert names(page) == ["All documents", "hockey", "baseball", "orbit, moon, the"]
    assert page.locator(".row:visible .share").all_text_contents()[:2] == ["100%", "96%"]
    assert press(page, "ArrowDown", "ArrowDown") == "cluster 1"
    shown = page.inner_text("body")
    assert "1,250 documents in 3 themes" in shown
    assert ("node" in shown, "cluster" in shown) == (False, False)
    page.fill("#search", "puck")
    assert rows(page) == ["cluster 0"]
    page.click("#show-tree")
    assert (len(rows(page)), selected(page)) == (5, "cluster 0")


def test_changes_are_listed_and_lead_to_their_themes(show, news):
    X = np.eye(8)[np.repeat([2, 4, 2, 4, 6], [50, 50, 15, 45, 40])]
    options = {"documents": ["text"] * 200, "leaf_names": ["hockey", "baseball", "space"]}
    months = np.repeat(["2024-01-09", "2024-03-09"], 100)
    page = show(export_html(news, X, by=months, freq="MS", **options))
    assert page.text_content("#status") == "200 documents in 3 themes, 2024-01 to 2024-03"
    assert page.locator(".changes button").all_text_contents() == ["space", "hockey"]
    said = "2024-03: 40% of documents (40), against none before"
    assert page.locator(".changes small").first.text_content() == said
    page.locator(".changes button").first.click()
    assert page.get_attribute(f"{SELECTED} .flag", "aria-label") == "up"
    assert box(page, ".chart .up")["height"] > 100
    page.click("summary")
    assert page.locator("#details tbody td:nth-child(3)").all_text_contents() == ["0%", "", "40%"]
    page.click("#show-tree")
    assert press(page, "ArrowDown") == "node 1"
    assert "60% of documents (60), against 100% before" in page.text_content(".changes")


def test_a_classifiers_themes_are_its_classes(show, texts):
    pipe = make_pipeline(TextVectorizer(), TopicClassifier()).fit(texts, ["b"] * 12 + ["a"] * 8)
    page = show(export_html(pipe, texts, by=["north", "south"] * 10), fragment="#class-0")
    assert names(page) == ["All documents", "b", "a"]
    assert page.locator("#details tbody td:nth-child(2)").all_text_contents() == ["4", "4"]
    page.click("#show-tree")
    assert selected(page) == "node 0"


@pytest.mark.parametrize("as_tree", [False, True])
def test_clearing_the_box_keeps_the_match_but_erasing_takes_it_back(show, large_html, as_tree):
    page = show(large_html, as_tree=as_tree)
    press(page, "/", *"hockey", *["Backspace"] * 6)
    assert selected(page) == "node 0"
    press(page, *"hockey")
    if IS_FIREFOX:  # its box has no x
        press(page, "ControlOrMeta+a", "Backspace")
    else:
        field = box(page, "#search")
        page.mouse.click(field["right"] - 20, (field["top"] + field["bottom"]) / 2)
    assert (page.input_value("#search"), selected(page)) == ("", "cluster 236")
    assert len(rows(page)) > 40
    assert is_centered(page)


def test_a_button_leads_back_from_a_search(show, large_html):
    page = show(large_html, 390, as_tree=True)
    page.fill("#search", "nowhere")
    assert "Esc" not in page.inner_text("body")
    page.fill("#search", "ice")
    page.get_by_role("treeitem").filter(has_text="cluster 7").click()
    page.get_by_role("button", name="Back to the tree").click()
    assert (selected(page), page.is_visible("#back")) == ("cluster 7", False)
    assert is_centered(page)


def test_the_address_follows_a_search(show, large_html):
    page = show(large_html, fragment="#cluster-7")
    page.fill("#search", "hockey")
    assert page.evaluate("location.hash") == "#cluster-236"
    page.fill("#search", "nowhere")
    assert page.evaluate("location.hash") == "#cluster-7"


def test_an_embedded_page_offers_no_link(show, small_html):
    page = show(f'<iframe width="900" height="600" srcdoc="{html.escape(small_html)}"></iframe>')
    frame = page.frame_locator("iframe")
    frame.get_by_role("treeitem").filter(has_text="baseball").click()
    assert frame.locator("h2").text_content() == "baseball"
    assert frame.locator("#actions button:visible").all_text_contents() == ["Copy words"]


def test_the_smallest_phone_shows_the_selection_and_its_details(show, small_html):
    page = show(small_html, 320, 568, as_tree=True)
    page.get_by_role("treeitem").filter(has_text="baseball").click()
    assert 0 < box(page, SELECTED)["bottom"] < box(page, "#summary")["bottom"] < 568
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_phone_shows_whole_names_and_only_the_words_that_match(show, news, words):
    leaf_names = ["Hockey, skating and curling", "baseball", "space"]
    page = show(export_html(news, leaf_names=leaf_names, feature_names=words), 320, 568)
    press(page, "ArrowDown")
    is_whole = "name => name.scrollWidth <= name.clientWidth"
    assert page.eval_on_selector(f"{SELECTED} .name", is_whole)
    assert page.is_hidden(f"{SELECTED} .words")
    assert box(page, "#show-tree")["top"] < box(page, "#search")["bottom"]
    page.fill("#search", "puck")
    assert page.is_visible(f"{SELECTED} .words mark")


def test_a_link_to_no_cluster_says_so(show, small_html):
    page = show(small_html, fragment="#cluster-999")
    assert "no #cluster-999" in page.inner_text("#notice")
    press(page, "ArrowDown")
    assert page.is_hidden("#notice")
    page.evaluate("location.hash = '#node-77'")
    page.wait_for_selector("#notice:has-text('no #node-77')")
    assert page.evaluate("location.hash") == "#cluster-0"


def test_search_forgives_punctuation_and_arabic_spelling(show, large_html):
    page = show(large_html)
    queries = {
        "cluster 7": ["cluster-7", "#cluster-7", "7"],
        "cluster 236": ['"hockey"', "hockey.", "«ice hockey»?", "ice-hockey"],
        "cluster 40": ["اخبار", "أَخْبَار", "مدرسه", "c#"],
        "cluster 35": ["שָׁלוֹם", "c++"],
        "node 5": ["node 5"],
    }
    for title, spellings in queries.items():
        for query in spellings:
            page.fill("#search", query)
            assert rows(page)[:1] == [title], query
    assert (press(page, "Escape"), page.get_attribute("body", "class")) == ("node 5", "tree")


def test_enter_returns_to_the_best_match(show, large_html):
    page = show(large_html)
    assert press(page, "/", *"ice", "Enter", "ArrowDown") == "cluster 7"
    assert press(page, "/", "Enter") == "cluster 236"


def test_a_row_off_the_screen_is_shown_before_a_key_folds_it(show, large_html):
    page = show(large_html, as_tree=True)
    page.evaluate("document.getElementById('scroller').scrollTop = 600")
    assert (press(page, "ArrowLeft"), len(rows(page))) == ("node 0", 41)
    assert (press(page, "ArrowLeft"), len(rows(page))) == ("node 0", 1)


def test_the_fold_arrow_is_large_enough_to_tap(page):
    arrow = box(page, ".row:not([hidden]) .toggle")
    assert min(arrow["width"], arrow["height"]) >= 24


@emulating
def test_arrows_bars_and_the_selection_survive_forced_colors(page):
    page.emulate_media(forced_colors="active")
    try:
        page.focus("#search")
        fill = "part => getComputedStyle(part, '::before').backgroundColor"
        ink = page.evaluate("getComputedStyle(document.body).color")
        assert {page.eval_on_selector(part, fill) for part in (".toggle", ".bar")} == {ink}
        assert (
            page.eval_on_selector(SELECTED, "row => getComputedStyle(row).outlineStyle") == "solid"
        )
    finally:
        page.emulate_media(forced_colors="none")


@pytest.fixture(scope="module")
def tickets(grouped):
    """A described tree, its texts, and their months. In March, cards fail in one town."""
    book = export_codebook(grouped())
    book.loc[book["name"] == "Lost", "description"] = "It never arrived."
    themes = ["parcel late courier", "parcel lost missing", "card declined pay"]
    texts = np.repeat(themes * 3, [60, 30, 10] * 2 + [30, 20, 50]).tolist()
    texts = [f"{text} case{row}{' in Grafton' * (row >= 260)}" for row, text in enumerate(texts)]
    months = np.repeat(["2024-01-09", "2024-02-09", "2024-03-09"], 100).tolist()
    return grouped().apply_codebook(book), [*texts, ""], [*months, months[0]]


@pytest.fixture(scope="module")
def monthly(tickets):
    tree, texts, months = tickets
    return export_html(tree, texts, by=months, freq="MS", title="Support, March")


@pytest.fixture(scope="module")
def regional(tickets):
    tree, texts, months = tickets
    return export_html(tree, texts, by=["North" if "-03-" in day else "South" for day in months])


def choose(page, name):
    page.locator(".row:visible .name").get_by_text(name, exact=True).click()


def test_it_opens_on_categories_with_their_themes(show, monthly):
    page = show(monthly)
    assert names(page) == ["All documents", "Delivery", "Late", "Lost", "Money", "Cards", "Other"]
    assert page.title() == page.text_content("h1") == "Support, March"
    assert page.text_content("#status").startswith("300 documents in 2 categories and 3 themes")
    shown = page.inner_text("body")
    assert "It never arrived." in shown
    assert "Blank documents, in no other figure: 1." in shown
    assert not re.search("node|cluster", shown)
    page.click("#show-themes")
    assert names(page) == ["All documents", "Late", "Lost", "Cards", "Other"]


def test_quotes_have_dates_and_a_rise_is_quoted_from_its_period(show, monthly):
    page = show(monthly)
    assert "Stands out: grafton" in page.inner_text("#details .changes")
    assert re.search(r"in Grafton\s+2024-03-09", page.inner_text("#details .changes blockquote"))
    choose(page, "Late")
    assert page.text_content("#details blockquote small") == "2024-01-09"


def printed(page, path, paper):
    if not shutil.which("pdftotext"):
        pytest.skip("Needs pdftotext.")
    page.pdf(path=path, format=paper)
    return subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True)


@emulating
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_every_theme_is_printed_whatever_is_on_the_screen(show, balanced, tmp_path, paper):
    options = {
        "leaf_names": [f"Theme{n}x" for n in range(300)],
        "documents": [f"Quote{n}x" for n in range(300)],
    }
    page = show(export_html(balanced(300), np.eye(1800)[::6], **options))
    press(page, "End", "/", *"theme12")
    text = printed(page, tmp_path / "report.pdf", paper)
    found = re.findall(r"Theme(\d+)x +1 +0\.3%[^\f]*?Quote(\d+)x", text)
    assert sorted(found) == sorted((str(n), str(n)) for n in range(300))
    assert not re.search("Search|Copy|Print|Esc|found", text)


@emulating
def test_the_report_has_the_changes_and_then_the_categories(show, monthly, tmp_path):
    text = printed(show(monthly), tmp_path / "report.pdf", "A4")
    order = "Support, March.*Changes.*Cards.*Grafton.*Delivery +230 +77%.*Late +150 +50%"
    assert re.search(order + ".*Lost.*It never arrived.*Money.*Cards.*Other", text, re.S)


def test_search_finds_forms_quotes_and_descriptions_and_says_what_it_covers(show, monthly):
    page = show(monthly)
    for query, name in {
        "couriers": "Late",
        "declined cards": "Cards",
        "arrive": "Lost",
        "grafton": "Cards",
    }.items():
        page.fill("#search", query)
        assert names(page)[0] == name, query
    page.fill("#search", "zebra")
    assert "covers the names, descriptions, key words and quotes" in page.inner_text("#nothing")
    assert "fewer" not in page.inner_text("#nothing")
    page.fill("#search", "zebra card")
    assert "fewer" in page.inner_text("#nothing")


def test_segments_are_found_and_list_only_what_is_higher(show, regional):
    page = show(regional)
    assert page.locator(".spark, .chart, #details .changes .down").count() == 0
    north = page.locator("#details .segment").filter(has_text="North")
    assert north.locator("tbody .link, td").all_text_contents() == ["Cards", "50%", "10%"]
    page.fill("#search", "north")
    assert (names(page), page.text_content("h2")) == (["North"], "North")
    assert page.locator("#details tbody th").all_text_contents() == ["Cards", "Late", "Lost"]
    press(page, "Escape")
    assert names(page) == ["All documents", "North", "South"]


@pytest.mark.parametrize("size", [(390, 800), (640, 360), (195, 400)])
def test_shares_outlast_the_sparkline(show, monthly, size):
    page = show(monthly, *size)
    assert (page.is_visible(f"{SELECTED} .share"), page.is_visible(f"{SELECTED} .spark")) == (
        True,
        False,
    )
    assert box(page, f"{SELECTED} .share")["right"] <= size[0]


def test_back_ends_the_search_and_then_returns_to_the_overview(show, monthly):
    page = show(monthly)
    choose(page, "Late")
    choose(page, "Lost")
    press(page, "/", *"declined")
    page.go_back()
    assert (page.input_value("#search"), page.text_content("h2")) == ("", "Lost")
    page.go_back()
    assert (page.text_content("h2"), page.evaluate("location.hash")) == ("All documents", "")
    page.go_forward()
    page.go_forward()
    assert (page.input_value("#search"), page.text_content("h2")) == ("declined", "Cards")


def test_keys_in_the_details_do_not_change_the_theme(show, monthly):
    page = show(monthly, 1280, 400)
    choose(page, "Late")
    page.click("#details summary")
    press(page, "ArrowDown", "End")
    page.wait_for_function("document.getElementById('details').scrollTop > 100")
    assert page.text_content("h2") == "Late"


def test_columns_have_headings_and_the_chart_has_scales_and_values(show, monthly):
    page = show(monthly)
    assert page.inner_text("#columns").split("\n")[1:] == [
        "Documents",
        "Share",
        "Over time",
        "Change",
    ]
    for kind in ".size", ".share", ".change":
        assert box(page, f"#columns {kind}")["right"] == box(page, f"{SELECTED} {kind}")["right"]
    choose(page, "Cards")
    assert page.text_content(f"{SELECTED} .change").endswith("2024-03")
    labels = page.locator("#details :is(.scale, .axis) > span").all_text_contents()
    assert labels == ["50%", "25%", "0%", "2024-01", "2024-02", "2024-03"]
    page.hover("#details .chart")
    assert page.text_content("#details .readout") == "2024-02: 10%, 10 of 100 documents"


def test_a_link_opens_in_the_view_that_it_was_made_in(show, small_html):
    page = show(small_html, as_tree=True)
    choose(page, "baseball")
    page = show(small_html, fragment="#" + copied(page, "#copy-link").partition("#")[2])
    assert (selected(page), page.get_attribute("body", "class")) == ("cluster 1", "tree")


def test_drifts_and_overlapping_shares_are_stated(show, grouped):
    counts = [[30 - 2 * month, 170 + 2 * month] for month in range(12)]
    texts = np.repeat(["Parcel late. Card declined.", "Card declined."] * 12, np.ravel(counts))
    months = np.repeat([f"2024-{month:02}" for month in range(1, 13)], 200)
    page = show(export_html(grouped(passages=True), texts, by=months))
    assert "over 100%" in page.inner_text("#details")
    assert re.search(r"Late\s+14%\s+5\.0%", page.inner_text("#details"))
