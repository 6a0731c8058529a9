//! Reads each host once.

use tokio::task::JoinSet;

/// Runs `visit` for every host, with at most `limit` in progress, and returns the results in the
/// order of `hosts`. `on_done` sees each result as soon as it is ready, and may take its large
/// parts. A visit must end by itself, as it does on a shell with a deadline.
pub async fn for_each_host<H, T, F>(
    hosts: impl IntoIterator<Item = H>,
    limit: usize,
    mut visit: impl FnMut(H) -> F,
    mut on_done: impl FnMut(&mut T),
) -> Vec<T>
where
    T: Send + 'static,
    F: Future<Output = T> + Send + 'static,
{
    let mut waiting = hosts.into_iter().enumerate();
    let (mut running, mut results) = (JoinSet::new(), Vec::new());
    loop {
        while running.len() < limit
            && let Some((position, host)) = waiting.next()
        {
            let visit = Box::pin(visit(host));
            running.spawn(async move { (position, visit.await) });
        }
        let Some(joined) = running.join_next().await else {
            break;
        };
        // A host must never drop out silently, and no task is ever cancelled.
        let mut done = joined.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        on_done(&mut done.1);
        results.push(done);
    }
    results.sort_by_key(|&(position, _)| position);
    results.into_iter().map(|(_, result)| result).collect()
}
