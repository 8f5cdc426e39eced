//! Distributes indexed tasks among threads with thread-local state.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Result;
use crate::error::Message;

/// Yields each index below `task_count` once, in order.
pub struct TaskQueue {
    next_index: AtomicUsize,
    task_count: usize,
}

impl TaskQueue {
    /// Returns the next unassigned task index.
    pub fn take_task(&self) -> Option<usize> {
        Some(self.next_index.fetch_add(1, Relaxed)).filter(|&task| task < self.task_count)
    }
}

/// Calls `run_worker` once on each of up to `thread_count` threads, which share `task_count` tasks.
/// After a failure, no more tasks are assigned.
pub fn distribute_tasks<T: Send>(
    thread_count: usize,
    task_count: usize,
    run_worker: impl Fn(&TaskQueue) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next_index = AtomicUsize::new(0);
    let tasks = TaskQueue {
        next_index,
        task_count,
    };
    let run_thread =
        || run_worker(&tasks).inspect_err(|_| tasks.next_index.store(task_count, Relaxed));
    std::thread::scope(|scope| {
        let spawn_thread = |_| std::thread::Builder::new().spawn_scoped(scope, run_thread);
        let handles: std::io::Result<Vec<_>> = (1..thread_count.min(task_count))
            .map(spawn_thread)
            .collect();
        let handles = handles.map_err(|error| {
            tasks.next_index.store(task_count, Relaxed);
            Message::new("cannot start a thread ({error}); lower {0}", &["threads"])
                .with_value("error", error)
                .into_option_error()
        })?;
        let mut results = vec![run_thread()];
        for handle in handles {
            results.push(
                handle
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results.into_iter().collect()
    })
}

/// Calls `transform` on each of `items` on up to `thread_count` threads, and preserves the order.
pub fn map_items<I: Send, T: Send>(
    thread_count: usize,
    items: impl IntoIterator<Item = I>,
    transform: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let items: Vec<_> = items.into_iter().collect();
    let task_count = items.len();
    let queue = std::sync::Mutex::new(items.into_iter().enumerate());
    let indexed_results = distribute_tasks(thread_count, task_count, |tasks| {
        let take_item = || tasks.take_task().and_then(|_| queue.lock().ok()?.next());
        let results =
            std::iter::from_fn(take_item).map(|(index, item)| Ok((index, transform(item)?)));
        results.collect::<Result<Vec<_>>>()
    })?;
    let mut indexed_results: Vec<_> = indexed_results.into_iter().flatten().collect();
    indexed_results.sort_unstable_by_key(|&(index, _)| index);
    Ok(indexed_results
        .into_iter()
        .map(|(_, result)| result)
        .collect())
}
