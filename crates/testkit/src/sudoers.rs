//! Checks sudoers rules with real sudo, in a private mount namespace so that the machine's own
//! rules are not changed.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::sshd::{TEST_LCTL, TEST_USER};
use crate::{program, skip};

/// A temporary sudoers file.
pub struct Sudoers(tempfile::NamedTempFile);

impl Sudoers {
    /// Writes `rules` to a file, and panics unless visudo accepts them. Returns `None` if the test
    /// must be skipped.
    pub fn check(rules: &str) -> Option<Self> {
        let visudo = program("sudo").and(program("visudo"))?;
        let isolated = Command::new(program("unshare")?)
            .args(["--mount", "true"])
            .output();
        if !Path::new(TEST_LCTL).exists() || !isolated.expect("unshare").status.success() {
            return skip("it needs root, mount namespaces and `.ci/run setup`");
        }
        let mut file = tempfile::NamedTempFile::new().expect("a temporary file");
        writeln!(file, "Defaults !fqdn\nroot ALL=(ALL) ALL\n{rules}")
            .expect("a writable temporary file");
        let verdict = Command::new(visudo)
            .arg("-cf")
            .arg(file.path())
            .output()
            .expect("visudo");
        assert!(verdict.status.success(), "{rules}\n{verdict:?}");
        Some(Self(file))
    }

    /// Whether these rules alone allow [`TEST_USER`] to run the command. The command is not run.
    pub fn allows(&self, path: &str, args: &[&str]) -> bool {
        let script = format!(
            r#"mount --bind "$0" /etc/sudoers || exit 99; exec sudo -n -l -U {TEST_USER} "$@""#
        );
        let mut command = Command::new("unshare");
        command
            .args(["--mount", "--propagation", "private", "sh", "-c", &script])
            .arg(self.0.path());
        let output = command.arg(path).args(args).output().expect("unshare");
        assert_ne!(output.status.code(), Some(99), "{output:?}");
        output.status.success()
    }
}
