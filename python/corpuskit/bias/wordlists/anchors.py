"""Parses the `anchors` option of the vector score and the association score."""

from collections.abc import Callable, Iterable, Sequence

from corpuskit.errors import validate_option


def parse_anchor_groups(
    anchors: str | Sequence[str | Iterable[str]], fold_case: Callable[[str], str]
) -> tuple[list[str], list[str]]:
    """Return the male and the female words, which must be disjoint after `fold_case`.

    `anchors` is `"male,female"`, or two groups that are each a word or a list of words.
    """
    groups = anchors.split(",") if isinstance(anchors, str) else anchors
    template = "{0} must contain a male and a female word, as in he,she"
    validate_option(len(groups) == 2, template, parameters=("anchors",))
    male, female = (
        [word.strip() for word in ([group] if isinstance(group, str) else group) if word.strip()]
        for group in groups
    )
    validate_option(bool(male and female), template, parameters=("anchors",))
    shared_words = sorted(set(map(fold_case, male)) & set(map(fold_case, female)))
    validate_option(
        not shared_words,
        "{0} has {words} in both groups; the groups must be disjoint",
        parameters=("anchors",),
        values={"words": ", ".join(shared_words)},
    )
    return male, female
