//! The namespace metadata of a dump.

use super::templates::{Templates, fold_name};

/// The site metadata of a dump.
#[derive(Debug, Clone)]
pub struct Site {
    /// The lower-case prefixes of links that render no text: files and categories.
    pub(super) hidden_prefixes: Vec<String>,
    /// The templates that render text.
    pub(super) templates: Templates,
}

impl Default for Site {
    /// MediaWiki's canonical names, which are valid on every wiki.
    fn default() -> Self {
        Self {
            hidden_prefixes: ["file", "image", "category"].map(String::from).into(),
            templates: Templates::new(),
        }
    }
}

impl Site {
    /// Adds `templates`. Of two with the same name, the later one is used.
    pub fn with_templates(mut self, templates: &[(String, Vec<String>)]) -> Self {
        let entries = templates.iter().cloned();
        (self.templates).extend(entries.map(|(name, patterns)| (fold_name(&name), patterns)));
        self
    }
}
