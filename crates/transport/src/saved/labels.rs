//! Parses the host names that clush, pdsh and dshbak put before or above lines of output.

use memchr::memchr;

use crate::hosts::limits::MAX_NAME_BYTES;
use crate::hosts::name::is_name_byte;

/// Splits the `host: ` prefix of clush and pdsh from a line without its newline. Many ordinary
/// lines, such as `job_stats:`, look the same, so the caller must decide whether a file has
/// prefixes.
pub fn split_host_prefix(line: &[u8]) -> Option<(&str, &[u8])> {
    let (word, rest) = match memchr(b' ', line) {
        Some(space) => (&line[..space], &line[space + 1..]),
        None => (line, &line[line.len()..]),
    };
    let host = word.strip_suffix(b":")?;
    let is_host = host.len() <= MAX_NAME_BYTES
        && host.first().is_some_and(u8::is_ascii_alphanumeric)
        && host.iter().all(|&byte| is_name_byte(byte));
    is_host.then_some((str::from_utf8(host).ok()?, rest))
}

/// Whether a line is one of the rows of dashes above and below a heading of `clush -b` or `dshbak`.
pub fn is_rule(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    line.len() >= 5 && line.iter().all(|&byte| byte == b'-')
}

/// The node set in a heading such as `oss1` or `oss[1-3] (3)`.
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
            .all(|byte| is_name_byte(byte) || b"[],/".contains(&byte));
    is_set.then_some(hosts)
}

/// Finds the headings of `clush -b` and `dshbak` in a file, one line at a time.
#[derive(Debug, Default)]
pub struct Headings {
    after_rule: bool,
    candidate: Option<String>,
}

impl Headings {
    /// Processes one line. Returns the heading's node set when the line is the row of dashes that
    /// ends a heading.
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
