//! Patterns over a lexicon word and its adjacent tokens, such as `let|lets _ !@noun`.

use super::classes::{self, Classes, Flags};
use super::context::{CONTEXT_TOKENS, Context};
use super::grammar::Rule;

/// The effect of a matching pattern.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    /// Keep the word unchanged.
    Keep,
    /// Replace the word.
    Flip,
    /// Replace the word, with the decision of the word at this relative token index if that flips.
    FlipLinked(i8),
    /// Replace the word if the context model accepts its context; else continue.
    Predict,
    /// Flip the word if and only if the word at this relative token index flips.
    Follow(i8),
    /// Select a suffix analysis with this tag, if there is one, and continue with the next pattern.
    PreferTag(Flags),
    /// Set whether the word refers to a person, unless an earlier pattern did, and continue.
    SetPerson(bool),
}

/// Tests that the membership of the token at `offset` in any of `classes` equals `expected`.
#[derive(Debug, Clone, Copy)]
struct Check {
    classes: Flags,
    offset: i8,
    expected: bool,
}

/// One pattern of a rule.
#[derive(Debug)]
pub struct Pattern {
    /// The words and the classes to which the pattern applies; `None` if it applies to all.
    targets: Option<(Vec<String>, Flags)>,
    word_checks: Vec<Check>,
    /// Sorted by distance from the word.
    context_checks: Vec<Check>,
    pub action: Action,
    /// The replacement, if it is not the other word of the pair.
    pub replacement: Option<String>,
}

impl Pattern {
    /// Compiles each pattern of `rules`, in order.
    pub fn compile_rules(rules: &[Rule], classes: &mut Classes) -> Result<Vec<Self>, String> {
        let patterns = (rules.iter())
            .flat_map(|rule| rule.patterns.iter().map(move |pattern| (rule, pattern)));
        patterns
            .map(|(rule, pattern)| {
                Self::new(rule, pattern, classes)
                    .map_err(|reason| format!("in \"{pattern}\", {reason}"))
            })
            .collect()
    }

    fn new(rule: &Rule, pattern: &str, classes: &mut Classes) -> Result<Self, String> {
        let tokens: Vec<_> = pattern.split_whitespace().collect();
        let center_index = (tokens.iter())
            .position(|token| token.split('&').next() == Some("_"))
            .filter(|&center_index| {
                center_index <= CONTEXT_TOKENS && tokens.len() - center_index <= CONTEXT_TOKENS + 1
            })
            .ok_or(format!(
                "expected _ with at most {CONTEXT_TOKENS} tokens on each side"
            ))?;
        let (mut checks, mut follow_offset) = (Vec::new(), None);
        for (index, token) in tokens.iter().enumerate() {
            let offset = index as i8 - center_index as i8;
            if token.starts_with('^') && offset != 0 {
                follow_offset = Some(offset);
            }
            for clause in token.trim_start_matches('^').split('&') {
                let negated_clause = clause.strip_prefix('!').filter(|name| !name.is_empty());
                if clause != "_" {
                    checks.push(Check {
                        classes: classes
                            .define_union(negated_clause.unwrap_or(clause).split('|'))?,
                        offset,
                        expected: negated_clause.is_none(),
                    });
                }
            }
        }
        checks.sort_by_key(|check| (check.offset.abs(), check.offset < 0));
        let (word_checks, context_checks) = checks.iter().partition(|check| check.offset == 0);
        let (verb, argument) = rule.action.split_once(' ').unwrap_or((&rule.action, ""));
        let action = match (verb, argument) {
            ("keep", "") => Action::Keep,
            ("flip", "") => Action::Flip,
            ("follow", _) => Action::Follow(
                follow_offset.ok_or("the action follow requires a token with the prefix ^")?,
            ),
            ("use", word) if !word.is_empty() => {
                follow_offset.map_or(Action::Flip, Action::FlipLinked)
            }
            ("predict", word) if !word.is_empty() => Action::Predict,
            ("read", tag) => Action::PreferTag(classes.get(tag)?),
            ("count", "") => Action::SetPerson(true),
            ("ignore", "") => Action::SetPerson(false),
            _ => {
                return Err(
                    "then must be keep, flip, follow [WORD], use WORD, predict WORD, read #TAG, count or ignore".into(),
                );
            }
        };
        let targets = match &rule.words {
            Some(words) => {
                let (names, words): (Vec<_>, Vec<_>) = words
                    .split('|')
                    .partition(|word| classes::is_class_name(word));
                let words = words.into_iter().map(str::to_owned).collect();
                Some((words, classes.define_union(names.into_iter())?))
            }
            None => None,
        };
        Ok(Self {
            targets,
            word_checks,
            context_checks,
            action,
            replacement: (verb != "read" && !argument.is_empty()).then(|| argument.into()),
        })
    }

    /// Whether the pattern applies to the lexicon entry `word`, which has `flags`.
    pub fn applies_to(&self, word: &str, flags: Flags) -> bool {
        self.names_word(word)
            || (self.targets.as_ref()).is_none_or(|(_, classes)| flags.intersects(*classes))
    }

    /// Whether the rule's `for` lists `word` itself.
    pub fn names_word(&self, word: &str) -> bool {
        (self.targets.as_ref()).is_some_and(|(words, _)| words.iter().any(|target| target == word))
    }

    /// Whether the pattern accepts a word with `flags`, ignoring its context.
    #[inline(always)]
    pub fn accepts_word(&self, flags: Flags) -> bool {
        for check in &self.word_checks {
            if flags.intersects(check.classes) != check.expected {
                return false;
            }
        }
        true
    }

    /// Whether the pattern reads no context token.
    pub fn is_context_free(&self) -> bool {
        self.context_checks.is_empty() && self.action != Action::Predict
    }

    /// Whether the pattern accepts the tokens in `context`.
    #[inline(always)]
    pub fn accepts_context(&self, context: &mut Context) -> bool {
        // A plain loop, because `all` is not inlined here.
        for check in &self.context_checks {
            if context.get_flags(check.offset).intersects(check.classes) != check.expected {
                return false;
            }
        }
        true
    }
}
