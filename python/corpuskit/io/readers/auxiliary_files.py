"""Recognizing the files in a corpus directory that describe the corpus and are not part of it."""

import re
from collections.abc import Container

_DOCUMENT_SUFFIX = r"(\.[a-z]{2})?(\.(md|txt|rst|html|pdf))?"
_PATTERNS = (
    # Documentation. Names that are also ordinary words must be uppercase.
    rf"(?i:(readme|benioku|licen[cs]e|copying|changelog){_DOCUMENT_SUFFIX})",
    r"(README|LICEN[CS]E|COPYING)[-_.][\w.-]+?(?<!\.csv)(?<!\.tsv)(?<!\.jsonl)(?<!\.parquet)",
    rf"(NOTICE|AUTHORS|CHANGES|CITATION|CONTRIBUTING|COPYRIGHT|L[Iİ]SANS){_DOCUMENT_SUFFIX}",
    r"CITATION\.(cff|bib)",
    # Checksums and signatures.
    r"(?i:.*\.((md5|sha\d*)(sums?)?(\.txt)?|crc|sig|sfv))",
    r"(?i:((md5|sha\d*)sums?|checksums?)(\.txt)?)",
    # Metadata of Spark, Hadoop, Delta Lake, `datasets`, Kaggle, Python and corpuskit.
    r"_(SUCCESS|metadata|common_metadata|temporary|delta_log|(started|committed)_\w+)",
    r"(dataset_infos?|dataset_dict|dataset-metadata|datapackage|croissant)\.json",
    r"__pycache__|.*\.(note|meta)\.json",
    # Files of operating systems, editors and browsers.
    r"(?i:(eh)?thumbs\.db|desktop\.ini)|__MACOSX|Icon\r|.*:Zone\.Identifier",
    r"(?i:.*\.(bak|orig|swp|tmp|lock|crdownload))|.*~|#.*#|~\$.*",
)
_AUXILIARY_FILE = re.compile("|".join(_PATTERNS))
_DATASET_CACHE_FILE = re.compile(r"cache-\w+\.arrow")


def is_auxiliary_file(name: str, sibling_names: Container[str]) -> bool:
    """Whether the directory entry `name` is documentation, metadata, a checksum or a backup."""
    if name == "state.json" or _DATASET_CACHE_FILE.fullmatch(name):
        return "dataset_info.json" in sibling_names
    return _AUXILIARY_FILE.fullmatch(name) is not None
