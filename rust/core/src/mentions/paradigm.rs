//! The suffix paradigm of a language.
//!
//! A slot is one sequence of suffixes, such as plural, possessive, ablative. The slots form a tree,
//! and a table stores each suffix's spelling after each sound, so analysis is a tree traversal.

use std::collections::BTreeMap;
use std::iter::repeat;

use super::classes::{self, Classes, Flags};
use crate::text::folding::Folding;
use crate::text::phonology::{PhoneticContext, Phonology};

/// The maximum path length, which terminates the expansion of a cyclic paradigm.
const MAX_DEPTH: usize = 24;
const MAX_SLOTS: usize = 60_000;

/// One sequence of suffixes.
#[derive(Clone, Default)]
struct Slot {
    /// The slot without the last suffix. The empty slot is its own parent.
    parent: usize,
    /// The index of the last suffix's template.
    template: usize,
    /// The links of the list of child slots; 0 terminates the list.
    last_child: usize,
    previous_sibling: usize,
}

/// One analysis of a word's suffixes.
#[derive(Debug, Clone, Copy, Default)]
pub struct SuffixAnalysis {
    pub slot: usize,
    pub tags: Flags,
}

/// The slots of a language. A language without suffixes has only the empty slot, at index 0.
pub struct Paradigm {
    pub phonology: Phonology,
    slots: Vec<Slot>,
    /// The valid word endings, sorted by slot. Each has a rank; the most probable has rank 0.
    endings: Vec<(usize, SuffixAnalysis)>,
    templates: Vec<String>,
    /// For each sound and template: the template's spelling, and the index of the resulting sound.
    sounds: Vec<(PhoneticContext, Vec<(String, usize)>)>,
}

struct Transition<'a> {
    template: Option<usize>,
    tags: Flags,
    next_state: &'a str,
}

impl Paradigm {
    /// Enumerates every path through `states` from `stem` to `end`, in the order of the transitions.
    pub fn new(
        states: &BTreeMap<String, Vec<String>>,
        phonology: Phonology,
        classes: &mut Classes,
    ) -> Result<Self, String> {
        let (mut transitions, mut templates) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let pairs = (states.iter()).flat_map(|(state, steps)| repeat(state).zip(steps));
        for (state, step) in pairs {
            let (label, next_state) = step.split_once('>').ok_or_else(|| {
                format!("invalid paradigm step \"{step}\"; expected \"SUFFIX #tag > state\"")
            })?;
            let (mut template, mut tags, next_state) = (None, Flags::NONE, next_state.trim());
            for item in label.split_whitespace() {
                match item.starts_with('#') {
                    true => tags |= classes.define_class(item)?,
                    false => {
                        template = Some(templates.len());
                        templates.push(item.to_owned());
                    }
                }
            }
            transitions
                .entry(state.as_str())
                .or_default()
                .push(Transition {
                    template,
                    tags,
                    next_state,
                });
        }
        let mut paradigm = Self {
            phonology,
            slots: vec![Slot::default()],
            endings: Vec::new(),
            templates,
            sounds: Vec::new(),
        };
        let initial_state = if states.is_empty() { "end" } else { "stem" };
        paradigm.expand_state(&transitions, initial_state, SuffixAnalysis::default(), 0)?;
        paradigm.endings.sort_by_key(|ending| ending.1.slot);
        Ok(paradigm)
    }

    fn expand_state(
        &mut self,
        transitions: &BTreeMap<&str, Vec<Transition>>,
        state: &str,
        prefix: SuffixAnalysis,
        depth: usize,
    ) -> Result<(), String> {
        if state == "end" {
            self.endings.push((self.endings.len(), prefix));
            return Ok(());
        }
        if depth > MAX_DEPTH || self.slots.len() > MAX_SLOTS {
            return Err(format!(
                "the paradigm exceeds {MAX_DEPTH} steps per path or {MAX_SLOTS} slots; \
                 check for a cycle at state {state}"
            ));
        }
        let format_error =
            || format!("paradigm state {state} is not defined; add it to [paradigm]");
        for transition in transitions.get(state).ok_or_else(format_error)? {
            let mut next_analysis = prefix;
            next_analysis.tags |= transition.tags;
            if let Some(template) = transition.template {
                next_analysis.tags |= classes::INFLECTED;
                next_analysis.slot = self.slots.len();
                let previous_sibling =
                    std::mem::replace(&mut self.slots[prefix.slot].last_child, next_analysis.slot);
                self.slots.push(Slot {
                    parent: prefix.slot,
                    template,
                    last_child: 0,
                    previous_sibling,
                });
            }
            self.expand_state(transitions, transition.next_state, next_analysis, depth + 1)?;
        }
        Ok(())
    }

    /// Whether the language has any suffix.
    pub fn has_suffixes(&self) -> bool {
        self.slots.len() > 1
    }

    /// Returns the index of `sound`. A new sound is inserted with all sounds reachable by suffixes.
    pub fn intern_sound(&mut self, sound: PhoneticContext) -> usize {
        if let Some(index) = self.sounds.iter().position(|entry| entry.0 == sound) {
            return index;
        }
        let index = self.sounds.len();
        self.sounds.push((sound, Vec::new()));
        for template in 0..self.templates.len() {
            let mut spelling = String::new();
            let next_sound =
                self.phonology
                    .push_suffix(sound, &self.templates[template], &mut spelling);
            let next_sound_index = self.intern_sound(next_sound);
            self.sounds[index].1.push((spelling, next_sound_index));
        }
        index
    }

    /// Returns the analyses of `suffix` after the sound at index `sound`, most probable first.
    pub fn analyze_suffix(&self, sound: usize, suffix: &[u8]) -> Vec<SuffixAnalysis> {
        // Most spellings differ in the first byte, so a loop is faster than a call to `memcmp`.
        self.find_analyses(sound, suffix, &|remaining_suffix, spelling| {
            let (prefix_bytes, remaining_suffix) =
                remaining_suffix.split_at_checked(spelling.len())?;
            spelling
                .bytes()
                .zip(prefix_bytes)
                .all(|(a, &b)| a == b)
                .then_some(remaining_suffix)
        })
    }

    /// Returns the slots whose spelling after `sound` folds to `suffix`, most probable first.
    pub fn find_folded_slots(&self, sound: usize, suffix: &[u8], folding: &Folding) -> Vec<usize> {
        let analyses = self.find_analyses(sound, suffix, &|remaining_suffix, spelling| {
            folding.strip_prefix(remaining_suffix, spelling)
        });
        analyses.iter().map(|analysis| analysis.slot).collect()
    }

    fn find_analyses<'a>(
        &self,
        sound: usize,
        suffix: &'a [u8],
        strip_prefix: &impl Fn(&'a [u8], &str) -> Option<&'a [u8]>,
    ) -> Vec<SuffixAnalysis> {
        let mut matches = Vec::new();
        self.collect_analyses(sound, 0, suffix, strip_prefix, &mut matches);
        matches.sort_unstable_by_key(|ending| ending.0);
        matches.iter().map(|ending| ending.1).collect()
    }

    fn collect_analyses<'a>(
        &self,
        sound: usize,
        slot: usize,
        remaining_suffix: &'a [u8],
        strip_prefix: &impl Fn(&'a [u8], &str) -> Option<&'a [u8]>,
        matches: &mut Vec<(usize, SuffixAnalysis)>,
    ) {
        if remaining_suffix.is_empty() {
            let endings =
                &self.endings[self.endings.partition_point(|ending| ending.1.slot < slot)..];
            matches.extend(endings.iter().take_while(|ending| ending.1.slot == slot));
        }
        let mut child_slot = self.slots[slot].last_child;
        while child_slot != 0 {
            let (spelling, next_sound) = &self.sounds[sound].1[self.slots[child_slot].template];
            if let Some(remaining_suffix) = strip_prefix(remaining_suffix, spelling) {
                self.collect_analyses(
                    *next_sound,
                    child_slot,
                    remaining_suffix,
                    strip_prefix,
                    matches,
                );
            }
            child_slot = self.slots[child_slot].previous_sibling;
        }
    }

    /// Calls `visit` with each prefix slot of `slot` and the spelling of its last suffix, starting
    /// after the sound at index `sound`. Returns the index of the final sound.
    pub fn visit_suffixes(
        &self,
        sound: usize,
        slot: usize,
        visit: &mut impl FnMut(usize, &str),
    ) -> usize {
        if slot == 0 {
            return sound;
        }
        let previous_sound = self.visit_suffixes(sound, self.slots[slot].parent, visit);
        let (spelling, next_sound) = &self.sounds[previous_sound].1[self.slots[slot].template];
        visit(slot, spelling);
        *next_sound
    }

    /// Returns the slot of the first `length` bytes of `slot`, if a suffix ends at that offset.
    pub fn find_prefix_slot(&self, sound: usize, slot: usize, length: usize) -> Option<usize> {
        let (mut prefix_slot, mut total_length) = ((length == 0).then_some(0), 0);
        self.visit_suffixes(sound, slot, &mut |slot, spelling| {
            total_length += spelling.len();
            if total_length == length {
                prefix_slot = Some(slot);
            }
        });
        prefix_slot
    }

    /// Returns the final sound of `slot`, spelled after the sound at index `sound`.
    pub fn get_final_sound(&self, sound: usize, slot: usize) -> PhoneticContext {
        self.sounds[self.visit_suffixes(sound, slot, &mut |_, _| {})].0
    }
}
