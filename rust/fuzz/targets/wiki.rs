//! Cleaning arbitrary markup or an arbitrary page never panics and produces no blank line.
#![no_main]

use corpuskit_core::io::wiki::{Cleaner, Site};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut cleaner, site) = (Cleaner::default(), Site::default());
    assert!(
        !cleaner
            .clean_markup(&String::from_utf8_lossy(data), &site)
            .contains("\n\n")
    );
    if let Ok(text) = cleaner.extract_article(data, &site) {
        assert!(!text.contains("\n\n"));
    }
});
