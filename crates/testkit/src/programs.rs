//! A directory of stand-in programs, written in sh.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// A temporary directory of shell scripts that replace real programs in a test.
pub struct Programs(tempfile::TempDir);

impl Default for Programs {
    /// Creates an empty directory that every user can read.
    fn default() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o755))
            .expect("our own folder");
        Self(folder)
    }
}

impl Programs {
    /// Creates an `lctl` and an `lfs` that replay the captures of one lab client in `folder`. If
    /// `lfs df` hung in the lab, it hangs here too.
    pub fn lab_client(folder: &Path) -> Self {
        let programs = Self::default();
        let enter = format!(
            "cd {} || exit",
            shlex::try_quote(&folder.to_string_lossy()).expect("a path without NUL")
        );
        let lctl = r#"for word; do case $word in
            *_conn_uuid) cat conn_uuid.txt ;; *.import) cat import.txt ;; *.active) cat active.txt ;;
            dl) cat lctl_dl_t.txt ;;
        esac; done"#;
        let lfs = r#"case $1 in
            getname) cat lfs_getname_path.txt ;;
            df) grep -qs 137 lfs_df_lazy.rc && exec sleep 600; cat lfs_df_lazy.txt ;;
            pool_list) echo "Pools from $2:" ;;
        esac"#;
        programs.add("lctl", &format!("{enter}\n{lctl}"));
        programs.add("lfs", &format!("{enter}\n{lfs}"));
        programs
    }

    /// Adds an executable shell script.
    pub fn add(&self, name: &str, script: &str) {
        // A child process writes the file. If this process had it open while another test forked,
        // running it could fail with "text file busy".
        let status = std::process::Command::new("sh")
            .args([
                "-c",
                r#"printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod 755 "$1""#,
                "sh",
            ])
            .arg(self.file(name))
            .arg(script)
            .status();
        assert!(status.expect("sh").success(), "cannot write {name}");
    }

    /// Writes a data file for the programs atomically, so that they never read half of it.
    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        let draft = self.file(&format!("{name}.draft"));
        std::fs::write(&draft, content).expect("our own folder");
        std::fs::rename(draft, self.file(name)).expect("our own folder");
    }

    /// The path of a file in the directory.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// The directory's path.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// A value for `PATH` that has this directory first.
    pub fn path(&self) -> OsString {
        let mut path = self.folder().as_os_str().to_owned();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        path
    }
}
