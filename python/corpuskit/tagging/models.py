"""Finds and loads the spaCy pipeline that the `model` parameter names."""

import json
import os
import re
import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from corpuskit.errors import InputError
from corpuskit.storage.paths import StrPath
from corpuskit.tagging import hub
from corpuskit.text.language import Language

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

#: Factories of components that neither tags nor lemmas depend on.
_UNUSED_FACTORIES = frozenset(
    {"parser", "beam_parser", "senter", "sentencizer", "ner", "beam_ner", "entity_ruler"}
    | {"entity_linker", "textcat", "textcat_multilabel", "spancat", "span_finder", "span_ruler"}
)
#: The key in `meta.json` that identifies a pipeline trained with a lexicon, and its format version.
LEXICON_FORMAT_KEY, LEXICON_FORMAT_VERSION = "corpuskit_lexicon_format", 1
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
#: A message template; `{0}` is the `model` parameter.
_REMEDY = (
    "set {0} to a spaCy pipeline's directory, wheel, installed package or Hub name (OWNER/NAME), "
    "or create one with `corpuskit train tagger`"
)


@dataclass(frozen=True)
class Model:
    """A pipeline in the local file system.

    Attributes:
        name: The value of the `model` parameter.
        directory: The pipeline's data directory.
        package: The installed package that contains it, and may register its components.
    """

    name: str
    directory: Path
    package: str | None = None

    def list_files(self) -> list[Path]:
        """Return the paths of all files of the pipeline."""
        return sorted(path for path in self.directory.rglob("*") if path.is_file())

    def has_lexicon(self) -> bool:
        """Return whether `ArrayTagger` can run this pipeline; otherwise spaCy runs it."""
        try:
            metadata = json.loads((self.directory / "meta.json").read_bytes())
            is_current = metadata[LEXICON_FORMAT_KEY] == LEXICON_FORMAT_VERSION
            return bool(is_current and metadata["pipeline"] == ["morphologizer", "lemmatizer"])
        except (OSError, ValueError, KeyError, TypeError):
            return False  # `load_pipeline` reports a corrupt file.


def _create_error(problem: str, remedy: str = _REMEDY) -> InputError:
    values = {"problem": problem}
    return InputError("{problem}; " + remedy, parameters=("model", "lang"), values=values)


def find_model(model: StrPath | Model | None, language: Language) -> Model:
    """Locate a directory, wheel, installed package or Hub name; by default, the language's."""
    if isinstance(model, Model):
        return model
    if model is None:
        default_name = language.settings.get("tagger")
        if not default_name:
            raise _create_error(f"{language.name} has no default tagger")
        if (language.directory / default_name).exists():
            return find_model(language.directory / default_name, language)
        installed_model = _find_installed_model(default_name.rpartition("/")[2])
        return installed_model or _download_model(default_name, "the default tagger")
    name, path = os.fspath(model), Path(model)
    if path.is_file() and path.suffix == ".whl":
        try:
            return Model(name, hub.unpack_wheel(path))
        except hub.DownloadError as error:
            raise _create_error(f"cannot use {name}: {error}") from None
    if path.is_dir() and (directory := hub.find_pipeline_directory(path)):
        return Model(name, directory.resolve())
    if installed_model := _find_installed_model(name):
        return installed_model
    # If `models` exists, `models/tagegr` is a mistyped path, and must not be sent to the Hub.
    if isinstance(model, str) and _HUB_NAME.fullmatch(name) and not path.parent.exists():
        return _download_model(name, "the tagger")
    raise _create_error(f"no spaCy pipeline at '{name}'")


def _find_installed_model(name: str) -> Model | None:
    spec = find_spec(name) if name.isidentifier() else None
    for location in (spec and spec.submodule_search_locations) or ():
        if spec and spec.origin and (directory := hub.find_pipeline_directory(Path(location))):
            return Model(name, directory, package=name)
    return None


def _download_model(name: str, description: str) -> Model:
    try:
        return Model(name, hub.download_pipeline(name))
    except hub.DownloadError as error:
        raise _create_error(f"cannot download {description} {name} ({error})") from None


def load_pipeline(model: Model, language: Language) -> "Pipeline":
    """Load the components that tags and lemmas need, and validate the language and the tags."""
    import spacy

    try:
        with warnings.catch_warnings():
            # spaCy reads the pipelines of all its 3.x versions, but warns about each older one.
            warnings.filterwarnings("ignore", r"\[W09[45]\]")
            if model.package:
                __import__(model.package)
            config = spacy.util.load_config(model.directory / "config.cfg")
            components = config["components"].items()
            unused_names = [
                name
                for name, component in components
                if component.get("factory") in _UNUSED_FACTORIES
            ]
            nlp = spacy.load(model.directory, exclude=unused_names)
            sample_doc = nlp(" ".join(language.settings.get("stop_words", ["a"])[:10]))
    except Exception as error:  # A corrupt pipeline can fail in any of spaCy's readers.
        reason = next(iter(str(error).strip().splitlines()), type(error).__name__)[:160]
        remedy = _REMEDY
        if "transformer" in str(error).partition("Available factories")[0]:
            remedy = "run `pip install spacy-transformers`"
        raise _create_error(f"cannot load the tagger {model.name} ({reason})", remedy) from error
    if nlp.lang not in (language.code, "xx"):
        problem = f"the tagger {model.name} is for '{nlp.lang}', but the text is {language.name}"
        raise _create_error(problem, "change {0} or {1}")
    if not sample_doc.has_annotation("POS"):
        raise _create_error(f"the pipeline {model.name} predicts no parts of speech")
    return nlp
