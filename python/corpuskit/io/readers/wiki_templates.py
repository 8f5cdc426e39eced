"""Loading the inline templates of MediaWiki dumps from the languages' `wiki.toml`."""

from collections.abc import Iterable

from corpuskit.errors import InputError
from corpuskit.io.readers.inputs import BatchSource, InputFile
from corpuskit.text.language import LanguageLike, list_built_in_languages, load_language

_FILE_NAME = "wiki.toml"


def load_wiki_templates(
    inputs: Iterable[InputFile | BatchSource], lang: LanguageLike | None
) -> tuple[tuple[str, list[str]], ...]:
    """Return the templates of the built-in languages and of `lang`, if any input is a dump.

    All languages apply, because wikis copy each other's templates, and because the language of a
    dump is detected from its text.
    """
    if not any(item.format == "wiki" for item in inputs):
        return ()
    templates = []
    for language in map(load_language, [*list_built_in_languages(), *([lang] if lang else [])]):
        if not (language.directory / _FILE_NAME).exists():
            continue
        for name, value in language.read_toml(_FILE_NAME).items():
            patterns = value if isinstance(value, list) else [value]
            if not all(isinstance(pattern, str) for pattern in patterns):
                raise InputError(
                    f"{language.path(_FILE_NAME)}: {name} must be a string or a list of strings"
                )
            templates.append((name, patterns))
    return tuple(templates)
