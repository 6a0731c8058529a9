//! Parses an MDT's HSM request queue (`hsm.actions`) and its list of copytools (`hsm.agents`).

/// The number of unfinished HSM requests. Finished ones stay in the file for a while, and are not
/// counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Queue {
    /// Requests that no copytool has started.
    pub waiting: u64,
    /// Requests that a copytool is working on.
    pub started: u64,
}

/// Counts the unfinished requests in `hsm.actions`.
pub fn parse_actions(text: &str) -> Queue {
    let mut queue = Queue::default();
    for line in text.lines() {
        match line
            .split_whitespace()
            .find_map(|word| word.strip_prefix("status="))
        {
            Some("WAITING") => queue.waiting += 1,
            Some("STARTED") => queue.started += 1,
            _ => {}
        }
    }
    queue
}

/// Counts the registered copytools in `hsm.agents`.
pub fn count_agents(text: &str) -> usize {
    text.lines()
        .filter(|line| line.starts_with("uuid="))
        .count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn finished_requests_are_not_counted() {
        let lines = ["WAITING", "SUCCEED", "STARTED", "WAITING", "FAILED"].map(|status| {
            format!("lrh=[type=10680000 len=136 idx=1/1] action=ARCHIVE status={status} data=[]\n")
        });
        let queue = super::parse_actions(&lines.concat());
        assert_eq!((queue.waiting, queue.started), (2, 1));
    }
}
