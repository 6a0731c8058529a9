//! The names of hosts that clush, pdsh and dshbak put before lines or above them.

use memchr::memchr;

/// Splits the `host: ` of clush and pdsh off a line that has no newline. Many plain lines, such as
/// `job_stats:`, have the same shape: whether a file has prefixes is for the caller to judge.
pub fn split_host_prefix(line: &[u8]) -> Option<(&str, &[u8])> {
    let (word, rest) = match memchr(b' ', line) {
        Some(blank) => (&line[..blank], &line[blank + 1..]),
        None => (line, &line[line.len()..]),
    };
    let host = word.strip_suffix(b":")?;
    let is_host = host.len() <= crate::hosts::MAX_NAME_BYTES
        && host.first().is_some_and(u8::is_ascii_alphanumeric)
        && host.iter().all(|&byte| crate::hosts::is_name_byte(byte));
    is_host.then_some((str::from_utf8(host).ok()?, rest))
}

/// Whether a line is one of the rules above and below a heading of `clush -b` or `dshbak`.
pub fn is_rule(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    line.len() >= 5 && line.iter().all(|&byte| byte == b'-')
}

/// The node set that a line between two rules names: `oss1`, or `oss[1-3] (3)`.
fn heading_hosts(line: &[u8]) -> Option<&str> {
    let line = str::from_utf8(line).ok()?.trim();
    let hosts = match line.split_once(" (") {
        Some((hosts, count)) => count
            .strip_suffix(')')?
            .parse::<u32>()
            .ok()
            .map(|_| hosts)?,
        None => line,
    };
    let is_set = hosts.starts_with(|first: char| first.is_ascii_alphanumeric())
        && hosts
            .bytes()
            .all(|byte| crate::hosts::is_name_byte(byte) || b"[],/".contains(&byte));
    is_set.then_some(hosts)
}

/// Follows the headings of `clush -b` and `dshbak` through a file, a line at a time.
#[derive(Debug, Default)]
pub struct Headings {
    after_rule: bool,
    candidate: Option<String>,
}

impl Headings {
    /// Gives the heading's node set at the rule that closes it.
    pub fn feed(&mut self, line: &[u8]) -> Option<String> {
        if is_rule(line) {
            self.after_rule = self.candidate.is_none();
            return self.candidate.take();
        }
        let after_rule = std::mem::take(&mut self.after_rule);
        self.candidate = after_rule
            .then(|| heading_hosts(line))
            .flatten()
            .map(String::from);
        None
    }
}
