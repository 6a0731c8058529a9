//! A real terminal: a private tmux server with one interactive `sh`, which restores no terminal
//! state on a program's behalf.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

pub struct Tmux {
    folder: TempDir,
}

impl Tmux {
    /// `None` after saying that the test skipped.
    pub fn start(width: u16, height: u16) -> Option<Self> {
        crate::program("tmux")?;
        let tmux = Self {
            folder: TempDir::new().expect("a scratch folder"),
        };
        let (width, height) = (width.to_string(), height.to_string());
        let shell = "exec env -u NO_COLOR -u ENV PS1='ready> ' LC_ALL=C.UTF-8 XDG_CONFIG_HOME=\"$PWD\" XDG_STATE_HOME=\"$PWD\" sh -i";
        tmux.run(&["new-session", "-d", "-x", &width, "-y", &height, shell]);
        tmux.wait_for("ready>");
        Some(tmux)
    }

    /// The shell's working directory.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        command
            .args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.folder().join("socket"));
        command.current_dir(self.folder()).env("SHELL", "/bin/sh");
        command
    }

    /// Runs a tmux command, and returns what it printed.
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().expect("tmux starts");
        assert!(
            output.status.success(),
            "tmux {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Types a line at the shell.
    pub fn enter(&self, line: &str) {
        self.run(&["send-keys", "-l", "--", line]);
        self.press(&["Enter"]);
    }

    /// Keys by tmux's names: `q`, `Tab`, `C-z`.
    pub fn press(&self, keys: &[&str]) {
        self.run(&[&["send-keys", "--"], keys].concat());
    }

    pub fn screen(&self) -> String {
        self.run(&["capture-pane", "-p"])
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    /// Returns the first screen for which `holds` does.
    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        crate::eventually(|| match self.screen() {
            screen if holds(&screen) => Ok(screen),
            screen => Err(format!("never saw {what:?} in:\n{screen}")),
        })
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}
