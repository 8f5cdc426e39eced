//! Error types.
//!
//! A message that refers to a parameter is a [`Message`], so that the CLI can print the parameter
//! as its flag:
//!
//! ```
//! use corpuskit_core::error::Message;
//!
//! let error = Message::new("field '{name}' exists; set {0} to another name", &["mark"])
//!     .with_value("name", "{0}")
//!     .into_input_error();
//! assert_eq!(error.to_string(), "field '{0}' exists; set mark to another name");
//! ```

use std::path::Path;
use std::{fmt, io};

/// A failure of any corpuskit operation.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Invalid input data. The message is literal text with the location and the remedy.
    #[error("{0}")]
    Input(String),
    /// An invalid option. The message is literal text.
    #[error("{0}")]
    Option(String),
    /// Invalid input data, with a message that can refer to parameters.
    #[error("{0}")]
    InputTemplate(Box<Message>),
    /// An invalid option, with a message that can refer to parameters.
    #[error("{0}")]
    OptionTemplate(Box<Message>),
    /// A file operation failed.
    #[error("{path}: {source}")]
    Io {
        /// The path as the user specified it.
        path: String,
        /// The operating system's error.
        source: io::Error,
    },
    /// The caller requested cancellation.
    #[error("interrupted")]
    Interrupted,
}

/// The result of any corpuskit operation.
pub type Result<T> = std::result::Result<T, Error>;

/// A message with the three fields of Python's `CorpuskitError`.
#[derive(Debug, Clone, Default)]
pub struct Message {
    /// A `str.format` template: `{0}` is the first parameter, `{name}` a value, `{{` a brace.
    pub template: String,
    /// The names of parameters of the Python API.
    pub parameters: Vec<String>,
    /// The named values. They are never parsed as templates.
    pub values: Vec<(&'static str, String)>,
}

fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

impl Message {
    /// Creates a message. `template` is static, so it cannot contain input text.
    pub fn new(template: &'static str, parameters: &[&str]) -> Self {
        Self {
            template: template.into(),
            parameters: parameters.iter().map(|&name| name.into()).collect(),
            values: Vec::new(),
        }
    }

    /// Sets the value of the template field `name`.
    pub fn with_value(mut self, name: &'static str, value: impl fmt::Display) -> Self {
        self.values.push((name, value.to_string()));
        self
    }

    /// Prepends the literal text `prefix`.
    pub fn with_prefix(mut self, prefix: &str) -> Self {
        self.template.insert_str(0, &escape_braces(prefix));
        self
    }

    /// Appends `template`, in which `{}` is the additional `parameter`.
    pub fn with_suffix(mut self, template: &'static str, parameter: &'static str) -> Self {
        self.template += &template.replace("{}", &format!("{{{}}}", self.parameters.len()));
        self.parameters.push(parameter.into());
        self
    }

    /// Converts to the error that Python raises as `InputError`.
    pub fn into_input_error(self) -> Error {
        Error::InputTemplate(Box::new(self))
    }

    /// Converts to the error that Python raises as `OptionError`.
    pub fn into_option_error(self) -> Error {
        Error::OptionTemplate(Box::new(self))
    }

    fn get_field(&self, field: &str) -> Option<&str> {
        match field.parse::<usize>() {
            Ok(index) => self.parameters.get(index).map(String::as_str),
            Err(_) => Some(&self.values.iter().find(|entry| entry.0 == field)?.1),
        }
    }
}

/// Converts literal text.
impl From<String> for Message {
    fn from(text: String) -> Self {
        Self::default().with_prefix(&text)
    }
}

/// Converts literal text.
impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self::default().with_prefix(text)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut remainder = self.template.as_str();
        while let Some(index) = remainder.find(['{', '}']) {
            let (brace, suffix) = remainder[index..].split_at(1);
            let (text, next) = match suffix.strip_prefix(brace) {
                Some(next) => (brace, next),
                None => {
                    let (field, next) = suffix.split_once('}').unwrap_or((suffix, ""));
                    (self.get_field(field).unwrap_or(field), next)
                }
            };
            write!(formatter, "{}{text}", &remainder[..index])?;
            remainder = next;
        }
        formatter.write_str(remainder)
    }
}

/// Adds the file path to an I/O result.
pub trait WithPath<T> {
    /// Converts an I/O error to an [`Error::Io`] with `path`.
    fn with_path(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> WithPath<T> for io::Result<T> {
    fn with_path(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io {
            path: path.as_ref().display().to_string(),
            source,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Message;

    #[test]
    fn braces_in_literal_text_and_values_are_preserved() {
        let message = Message::new("{name}; set {0}", &["field"])
            .with_value("name", "{0}}")
            .with_prefix("{name}{.txt: ")
            .with_suffix(" or {}", "skip_bad");
        let expected = "{name}{.txt: {0}}; set field or skip_bad";
        assert_eq!(message.to_string(), expected);
    }
}
