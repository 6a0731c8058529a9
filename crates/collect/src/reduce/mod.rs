//! An awk filter that runs on the server, and prints only what has changed. See `docs/reference/reduction.md`.

mod decoder;
mod edit;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use lltop_transport::{Script, script};

pub use self::decoder::Decoder;

const FILTER: &str = include_str!("filter.awk");

/// The section that follows the filter's end, and closes any that it left open.
pub(crate) const ENDED: &str = "filter-ended";

/// When responses go through the filter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// For large servers.
    #[default]
    Auto,
    /// For every server.
    Always,
    /// Responses come as plain text.
    Never,
}

/// A word that names no [`Mode`].
#[derive(Debug, thiserror::Error)]
#[error("expected auto, always or never")]
pub struct UnknownMode;

impl FromStr for Mode {
    type Err = UnknownMode;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "auto" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            "never" => Ok(Self::Never),
            _ => Err(UnknownMode),
        }
    }
}

/// Starts the filter, which pauses before each request.
pub fn script(sudo: bool) -> Script {
    let program: Vec<_> = FILTER
        .lines()
        .map(str::trim_start)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    Script::new(format!(
        "lltop_functions={}\nexport lltop_functions lltop_mark\n{} <&3 5>&1\nlltop_status=$?",
        script::quote(&script::functions(sudo)),
        script::command("awk", &[program.join("\n")]),
    ))
    .section(ENDED, "exit $lltop_status")
}

/// Goes before a [`request`], and runs `commands` as a section that does not pass through awk.
pub(crate) fn unfiltered(name: &str, commands: &str) -> String {
    format!("{} >&5; ", Script::new("").section(name, commands).text())
}

/// The line that makes the filter run `commands` as the section `name`.
pub(crate) fn request(verb: &str, name: &str, commands: &str) -> String {
    let section = Script::new("").section(name, commands.replace('\n', "; "));
    // mawk would hold the opening line back until its input buffer is full, and the read would seem
    // to take no time. So the line goes around awk.
    let opening = format!(r#"echo "$lltop_mark begin {name}" >&5"#);
    format!("{opening}; echo {verb}; {}", section.text())
}
