//! A service's `nrs_policies`: how the network request scheduler orders its two queues.

/// The policy in use on each queue, with its argument, such as `tbf jobid`. It is the fallback,
/// `fifo`, where no other is started.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Policies {
    pub regular: String,
    pub high_priority: String,
}

struct Policy<'a> {
    name: &'a str,
    state: &'a str,
    is_fallback: bool,
}

impl Policies {
    /// `None` if the text is incomplete, or a policy is still starting or stopping.
    pub fn parse(body: &str) -> Option<Self> {
        let (_, queues) = body.split_once("regular_requests:")?;
        let (regular, high_priority) = queues.split_once("high_priority_requests:")?;
        let (regular, high_priority) = (list(regular)?, list(high_priority)?);
        // Both queues list the same policies, so a shorter list was truncated.
        if regular.len() != high_priority.len() {
            return None;
        }
        Some(Self {
            regular: in_use(&regular)?,
            high_priority: in_use(&high_priority)?,
        })
    }
}

fn list(queue: &str) -> Option<Vec<Policy<'_>>> {
    queue.split("- name:").skip(1).map(policy).collect()
}

fn policy(entry: &str) -> Option<Policy<'_>> {
    let value = |key| entry.lines().find_map(|line| line.trim().strip_prefix(key));
    Some(Policy {
        name: entry.lines().next()?.trim(),
        state: value("state:")?.trim(),
        is_fallback: value("fallback:")?.trim() == "yes",
    })
}

fn in_use(policies: &[Policy]) -> Option<String> {
    let is_changing = |policy: &Policy| matches!(policy.state, "starting" | "stopping");
    if policies.iter().any(is_changing) {
        return None;
    }
    let started = policies.iter().filter(|policy| policy.state == "started");
    let name = started.min_by_key(|policy| policy.is_fallback)?.name;
    // The name may be repeated in a command that is run as root.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " _+".contains(c);
    (!name.is_empty() && name.chars().all(is_plain)).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::Policies;

    fn text(regular: (&str, &str), high_priority: (&str, &str)) -> String {
        let queue = |(name, state)| {
            format!(
                "  - name: fifo\n    state: started\n    fallback: yes\n    queued: 0   \n\n  \
                 - name: {name}\n    state: {state}\n    fallback: no\n    queued: 0   \n\n"
            )
        };
        let (regular, high_priority) = (queue(regular), queue(high_priority));
        format!("\nregular_requests:\n{regular}high_priority_requests:\n{high_priority}")
    }

    #[test]
    fn each_queue_has_its_started_policy_or_the_fallback() {
        let read = Policies::parse(&text(("tbf jobid", "started"), ("tbf", "stopped"))).unwrap();
        assert_eq!(
            (&*read.regular, &*read.high_priority),
            ("tbf jobid", "fifo")
        );
    }

    #[test]
    fn truncated_changing_or_odd_policies_are_unknown() {
        let whole = text(("tbf", "stopped"), ("tbf nid", "started"));
        for end in 0..whole.rfind("fallback").unwrap() {
            assert_eq!(Policies::parse(&whole[..end]), None, "{}", &whole[..end]);
        }
        for odd in [("tbf", "stopping"), ("tbf '; reboot", "started")] {
            assert_eq!(Policies::parse(&text(odd, ("tbf", "stopped"))), None);
        }
    }
}
