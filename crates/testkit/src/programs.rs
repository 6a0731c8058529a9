//! A folder of stand-in programs, written in sh.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub struct Programs(tempfile::TempDir);

impl Default for Programs {
    /// An empty folder that any user may enter.
    fn default() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o755))
            .expect("our own folder");
        Self(folder)
    }
}

impl Programs {
    /// `lctl` and `lfs` as they answered on a client of `lab/`, whose captures are in `folder`.
    /// Where `lfs df` hung there, it hangs here.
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

    pub fn add(&self, name: &str, script: &str) {
        // Written by a child: a file that this process holds open while another test forks
        // cannot be run until that fork has let go of it.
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

    /// Writes a file for them to read, which none sees half written.
    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        let draft = self.file(&format!("{name}.draft"));
        std::fs::write(&draft, content).expect("our own folder");
        std::fs::rename(draft, self.file(name)).expect("our own folder");
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// `PATH` with this folder first.
    pub fn path(&self) -> OsString {
        let mut path = self.folder().as_os_str().to_owned();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        path
    }
}
