//! Running a program as root: the shell function, why it fails, and the rule that allows it.

use crate::Reply;

const ATTEMPT: &str = "lltop-sudo-attempt ";

/// The login and the program's full path, as the host knows them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Attempt {
    pub user: String,
    pub path: String,
}

/// Why a command of [`crate::script::as_root`] did not run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    /// In sudo's own words. [`Reply::sudo_attempt`] has what a [`sudoers_line`] needs.
    #[error("{0}")]
    SudoRefused(String),
    #[error("sudo: not found")]
    NoSudo,
    #[error("{0}: not found")]
    NotFound(String),
}

impl Obstacle {
    pub fn of(reply: &Reply) -> Option<Self> {
        if reply.status == 0 {
            return None;
        }
        reply
            .stderr
            .lines()
            .find_map(|line| match missing_program(line) {
                Some("sudo") => Some(Self::NoSudo),
                Some(program) => Some(Self::NotFound(program.to_owned())),
                None if is_refusal(line) => {
                    let words = line.trim().trim_start_matches("sudo: ");
                    Some(Self::SudoRefused(format!("sudo: {words:.200}")))
                }
                None => None,
            })
    }
}

fn missing_program(line: &str) -> Option<&str> {
    let before = line
        .strip_suffix(": not found")
        .or_else(|| line.strip_suffix(": command not found"))?;
    before.rsplit(": ").next()
}

fn is_refusal(line: &str) -> bool {
    // After these, sudo runs the command all the same.
    let warnings = [
        "unable to resolve host",
        "unable to send audit message",
        "setrlimit",
    ];
    let refusals = [
        "is not allowed to",
        "is not in the sudoers",
        "may not run sudo",
    ];
    let from_sudo = line.starts_with("sudo:") || line.starts_with("sudo-rs:");
    (from_sudo && !warnings.iter().any(|words| line.contains(words)))
        || refusals.iter().any(|words| line.contains(words))
}

/// A sudoers rule that lets `user` run exactly this command as root, and no other.
pub fn sudoers_line(user: &str, path: &str, args: &[impl AsRef<str>]) -> String {
    let mut line = format!("{user} ALL=(root) NOPASSWD: {}", escape(path));
    // A rule without arguments would allow any.
    if args.is_empty() {
        line.push_str(" \"\"");
    }
    for arg in args {
        line.push(' ');
        line.push_str(&escape(arg.as_ref()));
    }
    line
}

fn escape(word: &str) -> String {
    let mut escaped = String::new();
    for character in word.chars() {
        match character {
            // Once for the sudoers parser, and once more for its pattern matching.
            '\\' => escaped.push_str(r"\\\"),
            '*' | '?' | '[' | ']' | '!' | '^' | ',' | ':' | '=' | '#' | ' ' => escaped.push('\\'),
            _ => {}
        }
        escaped.push(character);
    }
    escaped
}

/// Defines `lltop_root`, on one line and without single quotes.
pub(crate) fn shell_function(sudo: bool) -> String {
    let find =
        r#"lltop_path=$(command -v "$1") || { echo "$1: not found" >&2; return 127; }; shift"#;
    let run = r#""$lltop_path" "$@""#;
    if !sudo {
        return format!("lltop_root() {{ {find}; {run}; }}");
    }
    format!(
        "lltop_uid=$(id -u); lltop_root() {{ {find}; \
         if [ \"$lltop_uid\" = 0 ]; then {run}; return; fi; \
         sudo -n {run}; lltop_status=$?; \
         [ $lltop_status = 1 ] && echo \"{ATTEMPT}$(id -un) $lltop_path\" >&2; \
         return $lltop_status; }}"
    )
}

/// Takes the shell function's own notes out of a script's standard error.
pub(crate) fn split_attempt(stderr: &str) -> (String, Option<Attempt>) {
    let (notes, rest): (Vec<_>, Vec<_>) =
        stderr.lines().partition(|line| line.starts_with(ATTEMPT));
    let attempt = notes.first().and_then(|note| {
        let (user, path) = note.strip_prefix(ATTEMPT)?.split_once(' ')?;
        Some(Attempt {
            user: user.to_owned(),
            path: path.to_owned(),
        })
    });
    (rest.join("\n"), attempt)
}
