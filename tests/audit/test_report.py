import re
import shutil

import jinja2
import numpy as np
import polars as pl
import pytest

import corpuskit as ck
from corpuskit.report import plots
from corpuskit.report.audit_page import _encode_words, write_audit_page
from corpuskit.report.content import AuditContent, AuditFacts
from corpuskit.report.page import TEMPLATE_DIRECTORY
from corpuskit.storage.tables import read_table
from corpuskit.text.language import load_language
from corpuskit.workflows.audit.vector_tables import VectorTableBuilder

MARKUP = ["<img src=x onerror=alert(1)>", "</script><i>", r"$\frac{1}$", "=1+1"]


@pytest.fixture(scope="module")
def browser(require_resource):
    from playwright.sync_api import sync_playwright

    path = require_resource(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def open_report(browser, path, width=1000):
    page = browser.new_page(viewport={"width": width, "height": 800})
    errors = []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog))
    allowed_prefixes = (path.as_uri(), "data:")
    page.on(
        "request",
        lambda request: request.url.startswith(allowed_prefixes) or errors.append(request.url),
    )
    page.goto(path.as_uri())
    page.wait_for_selector("#word-table tbody tr")
    return page, errors


def read_column(page, column_number):
    return page.locator(f"#word-table tbody td:nth-child({column_number})").all_inner_texts()


@pytest.mark.parametrize("width", [1000, 360])
def test_report_renders_searches_and_sorts_offline(browser, finished_audit, width):
    page, errors = open_report(browser, finished_audit.directory / "report.html", width)
    assert page.inner_text("h1") == "Gender bias in <b>corpus&.jsonl"
    page.fill("#search", "İş")
    assert read_column(page, 1)[:2] == ["iş", "işçi"]
    assert "ışık" not in read_column(page, 1)
    page.fill("#search", "IŞ")
    assert read_column(page, 1)[0] == "ışık"

    page.fill("#search", "")
    scores = read_table(finished_audit.directory / "scores.tsv")["score"]
    for expected in (scores.min(), scores.max()):
        page.click("th[data-column=score] button")
        actual = float(read_column(page, 2)[0].split()[0].replace("−", "-"))
        assert actual == pytest.approx(expected, abs=0.001)

    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 12
    assert all(
        (300 < image_width < 400) if width == 360 else image_width > 700 for image_width in widths
    )
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert all(len(text) > 80 for text in page.locator("figcaption").all_inner_texts())
    assert errors == []


def test_words_are_not_parsed_as_html(browser, finished_audit, tmp_path):
    words = (
        read_table(finished_audit.directory / "scores.tsv")
        .head(4)
        .with_columns(word=pl.Series(MARKUP))
    )
    html = (finished_audit.directory / "report.html").read_text("utf-8")
    html = re.sub(r'(?<=octet-stream">)[^<]*', _encode_words(words).data, html)
    (tmp_path / "report.html").write_text(html, "utf-8")
    page, errors = open_report(browser, tmp_path / "report.html")
    assert read_column(page, 1) == MARKUP
    assert errors == []


def test_examples_mark_word_and_mention(finished_audit):
    html = (finished_audit.directory / "report.html").read_text("utf-8")
    examples = read_table(finished_audit.directory / "examples.tsv")
    assert re.findall(r'<span class="word">(.*?)<', html) == examples["word"].to_list()
    assert html.count('<span class="mention">') == len(examples) > 30


def test_words_are_not_parsed_as_mathtext(tmp_path):
    words = {"word": MARKUP, "score": 0.1, "low": 0.0, "high": 0.2, "gender": "male"}
    figure = plots.plot_words(pl.DataFrame(words))
    figure.savefig(tmp_path / "words.svg")  # Parsed as mathtext, `\frac{1}` would raise.
    assert r"$\frac{1}$" in [label.get_text() for label in figure.axes[0].get_yticklabels()]


def test_bar_widths_equal_proportions():
    proportions = pl.DataFrame({"pos": ["NOUN"], "female": 0.2, "neutral": 0.5, "male": 0.3})
    bars = plots.plot_shares(proportions).axes[0].patches
    assert np.allclose(
        [(bar.get_x(), bar.get_width()) for bar in bars], [(0, 0.2), (0.2, 0.5), (0.7, 0.3)]
    )


@pytest.mark.filterwarnings("ignore:not in the vocabulary")
def test_race_and_age_tables_require_language_word_lists():
    tables_by_language = {}
    for lang in ("en", "tr"):
        content = AuditContent()
        vectors = ck.load_vectors(load_language(lang).path("sample/vectors.npz"))
        VectorTableBuilder(vectors, content).add_directions({})
        tables_by_language[lang] = content.tables
    assert tables_by_language["tr"].keys() == {"spectrum"}
    assert tables_by_language["en"].keys() == {"spectrum", "race-aa", "race-hispanic", "age"}
    ages = dict(tables_by_language["en"]["age"].group_by("kind").agg(pl.mean("score")).rows())
    assert ages["young"] > ages["aged"]
    age_table = tables_by_language["en"]["age"]
    assert len(plots.plot_age(age_table).axes[0].get_yticklabels()) == len(age_table)

    axes = plots.plot_plane(tables_by_language["en"]["race-aa"]).axes[0]
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) > 15
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_sections_are_ordered_and_methods_are_complete(finished_audit):
    html = (finished_audit.directory / "report.html").read_text("utf-8")
    assert re.findall(r'<section id="(\w+)"', html) == [
        *("findings", "mentions", "proportions", "words", "professions", "morphology"),
        *("robustness", "vectors", "lookup", "limitations", "method"),
    ]
    assert '<table id="agreement">' in html
    methods = re.search(r'"methods-paragraph">(.*?)</p>', html, re.DOTALL)[1]
    token_count = read_table(finished_audit.directory / "mentions.tsv")["tokens"].sum()
    for expected in (f"{token_count:,} tokens", "14,000 documents", ck.__version__, "pairs.tsv"):
        assert expected in methods
    assert "16 dimensions" in methods


def test_template_reads_only_existing_facts():
    sources = [path.read_text("utf-8") for path in TEMPLATE_DIRECTORY.glob("audit*.html")]
    tree = jinja2.Environment().parse("".join(sources))
    nodes = tree.find_all(jinja2.nodes.Getattr)
    names = {node.attr for node in nodes if getattr(node.node, "name", None) == "facts"}
    assert len(names) > 10
    assert names <= vars(AuditFacts()).keys()


@pytest.mark.filterwarnings("ignore::corpuskit.CorpuskitWarning")
def test_race_age_and_floret_sections_render_with_strict_undefined(finished_audit, tmp_path):
    """These sections are absent from the report of `finished_audit`."""
    settings = {"trainer": "floret", "model": "skipgram", "minn": 4, "maxn": 5, "min_count": 5}
    settings |= {"dim": 8, "window": 3, "epochs": 1, "seed": 0}
    content = AuditContent(facts=AuditFacts(training_settings=settings, size_limit="1MB"))
    content.tables["scorings"] = read_table(finished_audit.directory / "tables/scorings.tsv")
    vectors = ck.load_vectors(load_language("en").path("sample/vectors.npz"))
    builder = VectorTableBuilder(vectors, content)
    builder.add_directions({})
    builder.add_metrics(ck.evaluate(vectors, metrics=["ect", "held-out"]))
    write_audit_page(content, tmp_path)
    html = (tmp_path / "report.html").read_text("utf-8")
    for expected in ("figure-race-aa", "figure-age", "Pleasant and unpleasant", "skip-gram", "1MB"):
        assert expected in html
