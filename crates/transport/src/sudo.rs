//! Runs programs as root: the shell function that calls sudo, the reasons why it can fail, and the
//! sudoers rule that allows it.

pub use crate::reply::Attempt;
use crate::reply::Reply;

/// The prefix of the line that is written to standard error when sudo exits with status 1.
pub const ATTEMPT: &str = "lltop-sudo-attempt ";

/// The line that is written to standard error after a command ran as root or was passed to sudo.
pub const TRIED_ROOT: &str = "lltop-tried-root";

/// Why a command from [`crate::script::as_root`] did not run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SudoFailure {
    /// sudo refused, with this message. [`Reply::sudo_attempt`] has the details for a
    /// [`sudoers_line`].
    #[error("{0}")]
    SudoRefused(String),
    /// sudo is not installed.
    #[error("sudo: not found")]
    NoSudo,
    /// The named program is not installed.
    #[error("{0}: not found")]
    NotFound(String),
}

impl SudoFailure {
    /// Returns why the command did not run, or `None` if it ran.
    pub fn of(reply: &Reply) -> Option<Self> {
        if reply.status == 0 {
            return None;
        }
        // sudo exits with 1 when it refuses. With any other status, its message was only a warning
        // and the command ran.
        let may_be_refused = reply.status == 1 || reply.sudo_attempt.is_some();
        reply
            .stderr
            .lines()
            .find_map(|line| match missing_program(line) {
                Some("sudo") => Some(Self::NoSudo),
                Some(program) => Some(Self::NotFound(program.to_owned())),
                None if may_be_refused && is_refusal(line) => {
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
    // sudo still runs the command after these messages.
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

/// What to do about a refusal that adding a [`sudoers_line`] would not fix.
pub fn remedy_beyond_rules(reply: &Reply) -> Option<String> {
    let stderr_has = |words: &str| reply.stderr.contains(words);
    let sudo_rs_messages = [
        "sudo-rs:",
        "interactive authentication is required",
        "I'm afraid I can't do that",
    ];
    if stderr_has("must have a tty") {
        let user = reply.sudo_attempt.as_ref().map_or("LOGIN", |it| &it.user);
        Some(format!(
            "put `Defaults:{} !requiretty` in /etc/sudoers.d/lltop there, above the rules that --dry-run prints",
            sudoers_user(user)
        ))
    } else if stderr_has("no new privileges") || stderr_has("effective uid is not 0") {
        Some("sudo cannot become root in a sandbox such as lltop's systemd units: reach this host through ssh, by its name".to_owned())
    } else if sudo_rs_messages.into_iter().any(stderr_has) {
        Some("this is sudo-rs, whose rules cannot name an argument with `*`: use the original sudo there, or log in as root".to_owned())
    } else {
        None
    }
}

/// A sudoers rule that lets `user` run exactly this command as root, and no other.
pub fn sudoers_line(user: &str, path: &str, args: &[impl AsRef<str>]) -> String {
    let mut line = format!(
        "{} ALL=(root) NOPASSWD: {}",
        sudoers_user(user),
        escape(path)
    );
    // A rule without arguments would allow any arguments.
    if args.is_empty() {
        line.push_str(" \"\"");
    }
    for arg in args {
        line.push(' ');
        line.push_str(&escape(arg.as_ref()));
    }
    line
}

/// Quotes a user name. sudo reads a name in capitals as an alias, and Windows domain names contain
/// `\` and spaces.
fn sudoers_user(user: &str) -> String {
    if user.contains(char::is_lowercase) {
        user.replace('\\', r"\\").replace(' ', r"\ ")
    } else {
        format!("\"{user}\"")
    }
}

fn escape(word: &str) -> String {
    let mut escaped = String::new();
    for character in word.chars() {
        match character {
            // Escape once for the sudoers parser, and again for its pattern matching.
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
    let mut others = format!("{run}; return");
    if sudo {
        others = format!(
            "sudo -n {run}; lltop_status=$?; \
             [ $lltop_status = 1 ] && echo \"{ATTEMPT}$(id -un) $lltop_path\" >&2"
        );
    }
    format!(
        "lltop_uid=$(id -u); lltop_root() {{ {find}; \
         if [ \"$lltop_uid\" = 0 ]; then {run}; lltop_status=$?; else {others}; fi; \
         echo {TRIED_ROOT} >&2; return $lltop_status; }}"
    )
}

/// Removes the lines that `lltop_root` wrote from a script's standard error, and parses them.
pub(crate) fn split_attempt(stderr: &str) -> (String, Option<Attempt>) {
    let (notes, rest): (Vec<_>, Vec<_>) = (stderr.lines().filter(|line| *line != TRIED_ROOT))
        .partition(|line| line.starts_with(ATTEMPT));
    let attempt = notes.first().and_then(|note| {
        let (user, path) = note.strip_prefix(ATTEMPT)?.split_once(' ')?;
        Some(Attempt {
            user: user.to_owned(),
            path: path.to_owned(),
        })
    });
    (rest.join("\n"), attempt)
}
