//! Assigns each record to a group, by its input or by the value of a metadata field.

use std::sync::{Arc, Mutex};

use hashbrown::HashMap;

use crate::Result;
use crate::error::Message;
use crate::io::Metadata;
use crate::runtime::parallel::lock_mutex;

/// The maximum length of a field value that names a group.
const MAX_NAME_BYTES: usize = 1000;

/// The source of a record's group name.
pub enum GroupSource {
    /// All records form one group.
    None,
    /// The name of the group of each input.
    Inputs(Vec<String>),
    /// The value of the first metadata field.
    Field,
}

/// The indices of the groups of one job, shared by its workers.
pub struct GroupIndex {
    /// The group of each input; empty without groups, and `None` if a field determines the group.
    input_groups: Option<Vec<usize>>,
    max_group_count: usize,
    group_indices: Mutex<HashMap<Option<String>, usize>>,
}

impl GroupIndex {
    /// The name of the only group of [`GroupSource::None`].
    pub const UNGROUPED_NAME: &str = "all";

    /// Creates an index that rejects more than `max_group_count` groups.
    pub fn new(source: GroupSource, max_group_count: usize) -> Result<Self> {
        let mut index = Self {
            input_groups: None,
            max_group_count,
            group_indices: Mutex::default(),
        };
        let names = match source {
            GroupSource::None => vec![Self::UNGROUPED_NAME.to_owned()],
            GroupSource::Inputs(names) => names,
            GroupSource::Field => return Ok(index),
        };
        let groups = names.into_iter().map(|name| index.insert_name(Some(name)));
        index.input_groups = Some(groups.collect::<Result<_>>()?);
        Ok(index)
    }

    /// Returns the index of the group `name`, which is added if it is new.
    pub fn insert_name(&self, name: Option<String>) -> Result<usize> {
        let mut group_indices = lock_mutex(&self.group_indices);
        let group_count = group_indices.len();
        if group_count >= self.max_group_count && !group_indices.contains_key(&name) {
            let template = "{0} yields more than {limit} groups; use a field with fewer values";
            let message = Message::new(template, &["group_by"]);
            return Err(message
                .with_value("limit", self.max_group_count)
                .into_input_error());
        }
        Ok(*group_indices.entry(name).or_insert(group_count))
    }

    /// Returns the name of each group by index. Records without the field have the name `None`.
    /// The order of field values depends on thread timing.
    pub fn list_names(&self) -> Vec<Option<String>> {
        let group_indices = lock_mutex(&self.group_indices);
        let mut names = vec![None; group_indices.len()];
        for (name, &index) in group_indices.iter() {
            names[index].clone_from(name);
        }
        names
    }
}

/// One worker's cache of a [`GroupIndex`], which takes the lock once per distinct value.
pub struct GroupCache {
    index: Arc<GroupIndex>,
    value_groups: HashMap<Box<[u8]>, usize>,
    missing_group: Option<usize>,
}

impl GroupCache {
    /// Creates an empty cache.
    pub fn new(index: Arc<GroupIndex>) -> Self {
        Self {
            index,
            value_groups: HashMap::new(),
            missing_group: None,
        }
    }

    /// Returns the group of a record of the input `source_index`.
    #[inline]
    pub fn find_group(&mut self, source_index: u64, metadata: &Metadata) -> Result<usize> {
        if let Some(groups) = &self.index.input_groups {
            return Ok(groups.get(source_index as usize).copied().unwrap_or(0));
        }
        let value = metadata.get_value(0);
        let cached_group = match value {
            Some(value) => self.value_groups.get(value).copied(),
            None => self.missing_group,
        };
        cached_group.map_or_else(|| self.insert_value(value), Ok)
    }

    #[cold]
    fn insert_value(&mut self, value: Option<&[u8]>) -> Result<usize> {
        let Some(value) = value else {
            return Ok(*self.missing_group.insert(self.index.insert_name(None)?));
        };
        if value.len() > MAX_NAME_BYTES {
            let template = "a value of {0} exceeds {limit} bytes; use a field with short values";
            let message = Message::new(template, &["group_by"]);
            return Err(message
                .with_value("limit", MAX_NAME_BYTES)
                .into_input_error());
        }
        let name = String::from_utf8_lossy(value).into_owned();
        let group = self.index.insert_name(Some(name))?;
        self.value_groups.insert(value.into(), group);
        Ok(group)
    }
}
