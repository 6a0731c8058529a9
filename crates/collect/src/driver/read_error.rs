//! Which of `lctl get_param`'s complaints mean that a value is missing from its output.

use lltop_transport::Reply;

/// These follow a pattern that matches nothing, or a device or export that has just gone.
const ABSENT: [&str; 3] = [
    "No such file or directory",
    "No such device",
    "Found no match",
];

/// The first message about a parameter that exists and could not be read.
pub(crate) fn read_error(reply: &Reply) -> Option<String> {
    let mut lines = reply.stderr.lines().map(str::trim);
    let is_failure =
        |line: &&str| line.starts_with("error: ") && !ABSENT.iter().any(|it| line.ends_with(it));
    let line = lines.find(is_failure)?.strip_prefix("error: ")?;
    Some(line.chars().take(300).collect())
}
