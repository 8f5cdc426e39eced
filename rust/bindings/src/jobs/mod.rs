//! The streaming jobs.

use corpuskit_core::counts::counter::MAX_WORD_BYTES;
use pyo3::prelude::*;

mod association;
mod count;
mod groups;
mod ids;
mod mention_sample;
mod mentions;
mod rewrite;
mod split;

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_WORD_BYTES", MAX_WORD_BYTES)?;
    module.add_class::<count::CountJob>()?;
    module.add_class::<ids::EncodeJob>()?;
    module.add_class::<ids::SampleJob>()?;
    module.add_class::<mention_sample::MentionSampleJob>()?;
    module.add_class::<rewrite::FlipJob>()?;
    module.add_class::<rewrite::TextColumn>()?;
    module.add_function(wrap_pyfunction!(split::write_text, module)?)?;
    mentions::register_items(module)?;
    association::register_items(module)
}
