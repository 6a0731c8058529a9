//! A real terminal: a private tmux server with one interactive `sh`. That shell does not restore
//! the terminal's state, so a test can see what a program leaves behind.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// The running tmux server, which is stopped when this is dropped.
pub struct Tmux {
    folder: TempDir,
}

impl Tmux {
    /// Starts a terminal of the given size. Returns `None` if the test must be skipped.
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

    /// Presses keys, given by their tmux names such as `q`, `Tab` and `C-z`.
    pub fn press(&self, keys: &[&str]) {
        self.run(&[&["send-keys", "--"], keys].concat());
    }

    /// The text on the screen.
    pub fn screen(&self) -> String {
        self.run(&["capture-pane", "-p"])
    }

    /// Waits until the screen contains `text`, and returns the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    /// Waits until the screen satisfies `condition`, and returns it. `what` is for the failure
    /// message.
    #[track_caller]
    pub fn wait_until(&self, what: &str, condition: impl Fn(&str) -> bool) -> String {
        crate::eventually(|| match self.screen() {
            screen if condition(&screen) => Ok(screen),
            screen => Err(format!("never saw {what:?} in:\n{screen}")),
        })
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}
