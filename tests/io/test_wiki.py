"""The inline markup of dumps, and the output of WikiExtractor."""

import bz2
from xml.sax.saxutils import escape

import pytest

import corpuskit as ck
from corpuskit.io.readers.corpus import open_corpus

DOCUMENT = (
    '<doc id="{0}" url="https://a.org/?curid={0}" title="The "King"">\n'
    'The "King"\n\n{1}\n\n</doc>\n'
)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("It is {{convert|12|km|mi|0|abbr=on}} from it", "It is 12 km from it"),
        ("{{Convert|12|to|15|km}} or {{cvt|6|ft|2|in|m}}", "12 to 15 km or 6 ft 2 in"),
        ("{{nihongo|'''[[Tokyo|Edo]]'''|江戸|Edo}} is {{lang|fr|2=a = b}}", "Edo is a = b"),
        ("{{lang-de|Frau}} {{nowrap|5{{nbsp}}km}} ''Ada''{{'}}s", "Frau 5 km Ada's"),
        ("A{{Infobox|name={{lang|fr|roi}}}}{{lang|fr}}{{cite web|he}} B", "A B"),
        ("{{DÖNÜŞTÜR|3|km}} ''Nutuk'''ta ve '''Ada'''", "3 km Nutuk'ta ve Ada"),
        ("Metin[[KATEGORİ:x]][[KATEGORI:y]][[kategori:z]]", "Metin"),
    ],
)
def test_dump_markup_is_rendered(markup, expected, tmp_path, read_output):
    (tmp_path / "dump.xml").write_text(
        '<mediawiki><namespace key="14">Kategori</namespace><page><ns>0</ns><revision>'
        f"<text>{escape(markup)}</text></revision></page></mediawiki>"
    )
    assert read_output(ck.flip, tmp_path / "dump.xml", lang="en", p=0).decode().strip() == expected


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_extracted_tags_and_titles_are_not_text(line_ending, tmp_path, read_output):
    def format_documents(text):
        documents = "".join(DOCUMENT.format(index, text) for index in range(40))
        return documents.replace("\n", line_ending).encode()

    path = tmp_path / "wiki_00"
    path.write_bytes(format_documents("He won.\nHe left."))
    assert dict(ck.count_vocab(path, lang="en").rows()) == {"he": 80, "left": 40, "won": 40}
    assert read_output(ck.flip, path, lang="en", p=1) == format_documents("She won.\nShe left.")
    assert read_output(ck.flip, path, lang="en", augment=True).count(b"</doc>") == 80
    expected = read_output(ck.flip, path, lang="en")
    assert 0 < expected.count(b"She won") == expected.count(b"She left") < 40
    assert read_output(ck.flip, path, lang="en", scope="document").count(b"</doc>") == 40
    assert read_output(ck.flip, path, lang="en", checkpoint="1KB") == expected
    path.write_bytes(bz2.compress(path.read_bytes()))
    assert (
        read_output(ck.flip, open_corpus(path, lang="en").replace_config(block_size=50)) == expected
    )


def test_extracted_document_without_end_tag_is_malformed(tmp_path):
    path = tmp_path / "wiki_00"
    path.write_text(DOCUMENT.format(1, "he").removesuffix("</doc>\n") + DOCUMENT.format(2, "she"))
    with pytest.raises(ck.InputError, match="line 1: malformed document: it has no </doc>"):
        ck.count_vocab(path, lang="en")
    with pytest.warns(ck.CorpuskitWarning, match="skipped 1 malformed"):
        assert ck.count_vocab(path, lang="en", skip_bad=True).rows() == [("she", 1)]
