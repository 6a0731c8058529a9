//! A read-only command for a node. Its text is fixed here: nothing that a node, a file or a flag
//! says becomes part of it.

use std::time::Duration;

use lltop_transport::script;

use super::Evidence;

#[derive(Debug, Clone, Copy)]
pub struct Probe {
    /// What messages call it, and what its answer is filed under.
    pub name: &'static str,
    pub program: &'static str,
    pub args: &'static [&'static str],
    /// The words that its process starts with, for a script that runs a program that can hang.
    pub runs: Option<&'static str>,
    pub as_root: bool,
    /// Whether to run it, given the answers so far.
    pub wanted: fn(&Evidence) -> bool,
    /// Whether to run it again after the wait.
    pub wanted_again: fn(&Evidence) -> bool,
}

impl Probe {
    pub const fn new(
        name: &'static str,
        program: &'static str,
        args: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            program,
            args,
            runs: None,
            as_root: false,
            wanted: |_| true,
            wanted_again: |_| false,
        }
    }

    /// `args` starts with `get_param`.
    pub const fn lctl(name: &'static str, args: &'static [&'static str]) -> Self {
        Self::new(name, "lctl", args).root()
    }

    pub const fn root(self) -> Self {
        Self {
            as_root: true,
            ..self
        }
    }

    pub const fn when(self, wanted: fn(&Evidence) -> bool) -> Self {
        Self { wanted, ..self }
    }

    pub const fn again_when(self, wanted_again: fn(&Evidence) -> bool) -> Self {
        Self {
            wanted_again,
            ..self
        }
    }

    pub const fn running(self, words: &'static str) -> Self {
        Self {
            runs: Some(words),
            ..self
        }
    }

    pub fn command(&self) -> String {
        script::command(self.program, self.args)
    }

    /// The node enforces the deadline itself, so that it holds even if lltop is killed. Under sudo
    /// it only ends the wait, since the login may not kill root's process.
    pub fn script(&self, deadline: Duration, with_sudo: bool) -> String {
        let program = self.program;
        let sudo = if with_sudo { "sudo -n " } else { "" };
        let args = Vec::from_iter(self.args.iter().map(|arg| script::quote(arg))).join(" ");
        format!(
            "program=$(command -v {program}) || {{ echo '{program}: not found' >&2; exit 127; }}; \
             timeout -s KILL {} {sudo}\"$program\" {args}",
            // A deadline of 0 would be none.
            deadline.as_secs_f32().max(0.001)
        )
    }
}
