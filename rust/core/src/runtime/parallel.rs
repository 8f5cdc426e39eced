//! Workers read blocks under a mutex, process them in parallel and write them in input order.
//!
//! There is no reader or writer thread. A block is read by the core that processes it, so it
//! remains in that core's cache.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::runtime::tasks;
use crate::{Error, ProgressHandle, Result};

/// Locks `mutex` and ignores poisoning, since a panic already ends the run with an error.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Results that are not yet written. Memory is bounded: outputs come only from `free_outputs`.
struct ReorderQueue<Output> {
    free_outputs: Vec<Output>,
    completed_results: BTreeMap<u64, Result<Output>>,
    next_sequence: u64,
    failure: Option<Error>,
}

/// Reads inputs until `read_input` returns false, processes them in parallel, and writes the
/// outputs in input order. Errors are ordered too, so the earliest is returned.
///
/// Inputs and outputs are reused: `read_input` and `process_input` must overwrite their content.
pub fn process_in_order<S: Send, Input: Default, Output: Default + Send>(
    states: &mut [S],
    progress: &ProgressHandle,
    read_input: impl FnMut(&mut Input) -> Result<bool> + Send,
    process_input: impl Fn(&mut S, &mut Input, &mut Output) -> Result<()> + Sync,
    write_output: impl FnMut(&mut Output) -> Result<()> + Send,
) -> Result<()> {
    let reader = Mutex::new((read_input, Some(0..)));
    let writer = Mutex::new(write_output);
    let output_freed = Condvar::new();
    let queue = Mutex::new(ReorderQueue {
        free_outputs: (0..states.len() * 2).map(|_| Output::default()).collect(),
        completed_results: BTreeMap::new(),
        next_sequence: 0,
        failure: None,
    });

    let take_free_output = || {
        let is_blocked = |queue: &mut ReorderQueue<Output>| {
            queue.free_outputs.is_empty() && queue.failure.is_none()
        };
        let mut queue = output_freed
            .wait_while(lock_mutex(&queue), is_blocked)
            .ok()?;
        let is_running = queue.failure.is_none();
        queue.free_outputs.pop().filter(|_| is_running)
    };
    let take_input = |input: &mut Input| {
        let (read_input, sequence_numbers) = &mut *lock_mutex(&reader);
        let sequence_number = sequence_numbers.as_mut()?.next()?;
        let result = progress
            .check_cancellation()
            .and_then(|()| catch_panic(|| read_input(input)));
        if !matches!(result, Ok(true)) {
            *sequence_numbers = None;
        }
        (!matches!(result, Ok(false))).then_some((sequence_number, result))
    };
    // The worker that removes the result at `next_sequence` writes it, then increments the counter.
    let submit_result = |sequence_number: u64, result: Result<Output>| {
        let mut guard = lock_mutex(&queue);
        guard.completed_results.insert(sequence_number, result);
        while let Some(result) = {
            let next_sequence = guard.next_sequence;
            guard.completed_results.remove(&next_sequence)
        } {
            drop(guard);
            let result = result.and_then(|mut output| {
                catch_panic(|| lock_mutex(&writer)(&mut output)).map(|()| output)
            });
            guard = lock_mutex(&queue);
            match result {
                Ok(output) => {
                    guard.free_outputs.push(output);
                    guard.next_sequence += 1;
                }
                Err(error) => guard.failure = Some(error),
            }
            output_freed.notify_all();
        }
    };

    tasks::map_items(states.len(), states, |state| {
        let mut input = Input::default();
        while let Some(mut output) = take_free_output() {
            let Some((sequence_number, result)) = take_input(&mut input) else {
                lock_mutex(&queue).free_outputs.push(output);
                output_freed.notify_all();
                break;
            };
            let result =
                result.and_then(|_| catch_panic(|| process_input(state, &mut input, &mut output)));
            submit_result(sequence_number, result.map(|()| output));
        }
        Ok(())
    })?;
    lock_mutex(&queue).failure.take().map_or(Ok(()), Err)
}

/// Converts a panic to an error, so that no other worker blocks indefinitely.
fn catch_panic<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    let create_error = |_| {
        Err(Error::Input(
            "internal error in corpuskit; please report it".into(),
        ))
    };
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(create_error)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_squares(first_failure: u64) -> (Vec<u64>, Result<()>) {
        let (mut numbers, mut written) = (0..500, Vec::new());
        let result = process_in_order(
            &mut [(); 8],
            &ProgressHandle::default(),
            |input: &mut u64| Ok(numbers.next().map(|number| *input = number).is_some()),
            |(), &mut number, output: &mut u64| {
                std::thread::sleep(std::time::Duration::from_micros(number * 7 % 90));
                *output = number * number;
                if number < first_failure {
                    Ok(())
                } else {
                    Err(Error::Input(number.to_string()))
                }
            },
            |output| {
                written.push(*output);
                Ok(())
            },
        );
        (written, result)
    }

    #[test]
    fn outputs_preserve_input_order() {
        let (written, result) = compute_squares(u64::MAX);
        assert!(result.is_ok());
        assert!(
            written
                .into_iter()
                .eq((0..500).map(|number| number * number))
        );
    }

    #[test]
    fn earliest_error_is_returned_and_stops_output() {
        let (written, result) = compute_squares(100);
        assert_eq!(result.unwrap_err().to_string(), "100");
        assert_eq!(written.len(), 100);
    }
}
