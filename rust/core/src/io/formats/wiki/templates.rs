//! Renders the inline templates that a language's `wiki.toml` lists.

use std::collections::HashMap;

const MAX_NAME_LENGTH: usize = 64;
const MAX_ARGUMENT_COUNT: usize = 9;

/// The patterns of each template, by case-folded name. A name that ends in `-*` is a prefix.
pub type Templates = HashMap<String, Vec<String>>;

/// Normalizes a namespace or template name. Dotted and dotless `i` are equivalent.
pub fn fold_name(name: &str) -> String {
    let characters = name.trim().chars().flat_map(char::to_lowercase);
    characters
        .filter(|&c| c != '\u{307}')
        .map(|c| match c {
            'ı' => 'i',
            '_' => ' ',
            _ => c,
        })
        .collect()
}

/// Returns the text of the template call `name|argument|...`, or `None` if it has none.
pub fn render_template(call: &str, templates: &Templates) -> Option<String> {
    let mut fields = call.split('|');
    let name = fold_name(fields.next().filter(|name| name.len() <= MAX_NAME_LENGTH)?);
    let patterns = templates
        .get(&name)
        .or_else(|| templates.get(&format!("{}-*", name.split_once('-')?.0)))?;
    let (mut arguments, mut positions) = ([""; MAX_ARGUMENT_COUNT], 1..);
    for field in fields {
        let (position, value) = match field.split_once('=') {
            Some((key, value)) => (key.trim().parse::<usize>().ok(), value),
            None => (positions.next(), field),
        };
        if let Some(position @ 1..=MAX_ARGUMENT_COUNT) = position {
            arguments[position - 1] = value.trim();
        }
    }
    // Nested calls must not amplify their input, even if a pattern repeats an argument.
    patterns.iter().find_map(|pattern| {
        substitute_arguments(pattern, &arguments)
            .filter(|text| text.len() <= call.len() + pattern.len())
    })
}

/// Replaces each `{N}`, which requires a nonempty argument, and `{#N}`, which requires a number.
fn substitute_arguments(mut pattern: &str, arguments: &[&str]) -> Option<String> {
    let mut text = String::new();
    while let Some((literal, remainder)) = pattern.split_once('{') {
        let placeholder;
        (placeholder, pattern) = remainder.split_once('}')?;
        let position: usize = placeholder.trim_start_matches('#').parse().ok()?;
        let argument = arguments.get(position.checked_sub(1)?)?;
        let is_number = (argument.trim_start_matches(['-', '−', '+', '.']))
            .starts_with(|c: char| c.is_ascii_digit());
        if argument.is_empty() || placeholder.starts_with('#') && !is_number {
            return None;
        }
        text.extend([literal, argument]);
    }
    Some(text + pattern)
}
