//! The grouping of records, for `corpuskit.corpus.groups`.

use std::sync::Arc;

use corpuskit_core::jobs::groups::{GroupIndex, GroupSource};
use pyo3::prelude::*;

use crate::error::OrRaise;

/// The attributes of the Python class `GroupConfig`.
#[derive(FromPyObject)]
pub struct GroupConfig {
    group_by: Option<String>,
    input_names: Option<Vec<String>>,
    max_count: usize,
}

impl GroupConfig {
    /// Creates an index of exactly `names`, in that order. Groups of inputs must be in input order.
    pub fn create_closed_index(mut self, names: Vec<Option<String>>) -> PyResult<Arc<GroupIndex>> {
        self.max_count = names.len();
        let index = self.create_index()?;
        for name in names {
            index.insert_name(name).or_raise()?;
        }
        Ok(index)
    }

    pub fn create_index(self) -> PyResult<Arc<GroupIndex>> {
        let source = match (self.group_by, self.input_names) {
            (None, _) => GroupSource::None,
            (_, Some(names)) => GroupSource::Inputs(names),
            (_, None) => GroupSource::Field,
        };
        let index = GroupIndex::new(source, self.max_count).or_raise()?;
        Ok(Arc::new(index))
    }
}
