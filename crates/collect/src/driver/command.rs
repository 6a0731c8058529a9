//! A command that a source runs on a host.
//!
//! No command holds text from a host, a file or a flag. So the list of commands is closed, and a
//! sudoers rule can name each one in full. The exception is `files::Resolver`, which adds FIDs and
//! paths.

use std::time::Duration;

use lltop_transport::script;
use lltop_transport::sudo::{self, Attempt};

/// The placeholder for a target's index in a command that is only printed. Its rule allows any
/// index.
pub(crate) const ANY_INDEX: &str = "XXXX";

/// Whether a command runs as root.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Privilege {
    /// It runs as the login user.
    User,
    /// It runs as root, and fails if sudo refuses.
    Root,
    /// It runs as the login user, and as root only if the source fails without root.
    UserThenRoot,
    /// It runs as root, and as the login user if sudo refuses.
    RootThenUser,
}

/// One program with its arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostCommand {
    /// The name of the section of the response that holds its output.
    pub section: &'static str,
    /// The word that selects it in the fixed command of `--no-persist`. Sites have these words in
    /// their forced commands, so none may change. `None` if only a persistent shell runs it.
    pub selector: Option<&'static str>,
    /// The comment above it in the output of `--dry-run`.
    pub purpose: &'static str,
    /// The program's name, which the host looks up on its `PATH`.
    pub program: &'static str,
    /// The arguments, without quoting.
    pub args: Vec<String>,
    /// Whether it needs root.
    pub privilege: Privilege,
    /// Only the sudoers rules of an older lltop allow it, so no rule is printed for it.
    pub is_legacy: bool,
    /// The host sends only this many lines from the end of the output.
    pub last_lines: Option<usize>,
    /// An awk program that shortens the output on the host. A host without awk sends all of it.
    pub filter: Option<&'static str>,
}

impl HostCommand {
    /// A command that needs no root, and that its section's name selects.
    pub fn new(section: &'static str, program: &'static str, args: &[&str]) -> Self {
        Self {
            section,
            selector: Some(section),
            purpose: section,
            program,
            args: args.iter().map(|&arg| arg.to_owned()).collect(),
            privilege: Privilege::User,
            is_legacy: false,
            last_lines: None,
            filter: None,
        }
    }

    /// `lctl get_param` as root.
    pub fn get_param(section: &'static str, patterns: &[&str]) -> Self {
        Self::new(section, "lctl", &[&["get_param"], patterns].concat()).privilege(Privilege::Root)
    }

    /// Sets the comment that `--dry-run` prints above it.
    #[must_use]
    pub fn purpose(self, purpose: &'static str) -> Self {
        Self { purpose, ..self }
    }

    /// Sets whether it runs as root.
    #[must_use]
    pub fn privilege(self, privilege: Privilege) -> Self {
        Self { privilege, ..self }
    }

    /// Leaves it out of the fixed command of `--no-persist`.
    #[must_use]
    pub fn persistent_only(self) -> Self {
        Self {
            selector: None,
            ..self
        }
    }

    /// Whether it may be given to sudo.
    pub fn may_use_root(&self) -> bool {
        self.privilege != Privilege::User
    }

    /// Whether the driver decides for each read if it gets root.
    pub(crate) fn has_fallback(&self) -> bool {
        matches!(
            self.privilege,
            Privilege::UserThenRoot | Privilege::RootThenUser
        )
    }

    /// The program and its arguments, quoted for sh.
    pub fn line(&self) -> String {
        script::command(self.program, &self.args)
    }

    /// The text for a shell. `as_root` matters only for a command that has a fallback.
    pub(crate) fn text(&self, as_root: bool) -> String {
        let text = match self.uses_root(as_root) {
            true => script::as_root(self.program, &self.args),
            false => self.line(),
        };
        let tail = self.last_lines.map(|lines| format!("tail -n {lines}"));
        piped(text, tail.or_else(|| self.filter_line()))
    }

    /// The text for a shell that runs the filter.
    pub fn filter_line(&self) -> Option<String> {
        let awk = script::command("awk", &[self.filter?.to_owned()]);
        Some(format!(
            "if command -v awk >/dev/null; then LC_ALL=C {awk}; else cat; fi"
        ))
    }

    pub(crate) fn uses_root(&self, as_root: bool) -> bool {
        self.privilege == Privilege::Root || (as_root && self.has_fallback())
    }

    /// The text for a shell that kills the command after `limit`, even if lltop is gone by then.
    /// The login may not kill a process of root, so sudo first gets SIGTERM, which it passes on.
    pub(crate) fn text_with_time_limit(&self, limit: Duration, with_sudo: bool) -> String {
        let program = self.program;
        let (signals, sudo) = match with_sudo {
            true => ("-k 1", "sudo -n "),
            false => ("-s KILL", ""),
        };
        let args = Vec::from_iter(self.args.iter().map(|arg| script::quote(arg))).join(" ");
        // `timeout` takes 0 to mean no limit.
        let limit_s = limit.as_secs_f32().max(0.001);
        let text = format!("timeout {signals} {limit_s} {sudo}\"$program\" {args}");
        format!(
            "program=$(command -v {program}) || {{ echo '{program}: not found' >&2; exit 127; }}; {}",
            piped(text, self.filter_line())
        )
    }

    /// The sudoers rule that allows it, with the path at which packages install the program.
    pub fn rule(&self, user: &str) -> String {
        let folder = match self.program.ends_with("ctl") {
            true => "/usr/sbin",
            false => "/usr/bin",
        };
        self.rule_with_path(user, &format!("{folder}/{}", self.program))
    }

    /// The rule with the login and the path that a host reported when its sudo refused.
    pub(crate) fn rule_after(&self, attempt: Option<&Attempt>) -> String {
        match attempt {
            Some(it) if it.path.rsplit('/').next() == Some(self.program) => {
                self.rule_with_path(&it.user, &it.path)
            }
            Some(it) => self.rule(&it.user),
            None => self.rule("lltop"),
        }
    }

    fn rule_with_path(&self, user: &str, path: &str) -> String {
        let any_index = format!("T{}", "[0-9a-f]".repeat(4));
        sudo::sudoers_line(user, path, &self.args).replace(&format!("T{ANY_INDEX}"), &any_index)
    }
}

/// Sends the output of `text` through `filter`. A pipeline has the status of its last program, so
/// the first one's goes around it.
fn piped(text: String, filter: Option<String>) -> String {
    match filter {
        Some(filter) => format!(
            "{{ lltop_exit=$({{ {{ {text}; echo $? >&7; }} | {filter} >&6; }} 7>&1); }} 6>&1; \
             exit $lltop_exit"
        ),
        None => text,
    }
}
