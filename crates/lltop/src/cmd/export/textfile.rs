//! The file for node_exporter's textfile collector. A reader sees the old one or the new one, whole.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use lltop_output::prometheus::Format;
use tempfile::NamedTempFile;
use tokio::sync::watch;

use super::board::Page;
use crate::failure::{usage, warn};

#[derive(Clone)]
pub struct Textfile(PathBuf);

impl Textfile {
    /// Fails now if it could not be written later.
    pub fn new(path: PathBuf) -> anyhow::Result<Self> {
        let is_special = path.symlink_metadata().is_ok_and(|it| !it.is_file());
        if is_special || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(usage(format!(
                "--textfile replaces a plain file, which {} is not; name one such as lltop.prom in node_exporter's folder",
                path.display()
            )));
        }
        let textfile = Self(path);
        textfile.draft().with_context(|| {
            let path = textfile.0.display();
            format!("cannot write {path} (its folder must exist, and be writable)")
        })?;
        if textfile.0.extension().is_none_or(|ending| ending != "prom") {
            warn("node_exporter reads only files whose names end in .prom");
        }
        Ok(textfile)
    }

    /// A slow or full disk holds up nothing else, and each reading tries again.
    pub async fn follow(self, mut pages: watch::Receiver<Arc<Page>>) {
        let mut was_failing = false;
        while pages.changed().await.is_ok() {
            let page = pages.borrow_and_update().clone();
            let outcome = self.clone().replace(page).await;
            let path = self.0.display();
            match &outcome {
                Err(error) if !was_failing => warn(format_args!("cannot write {path}: {error}")),
                Ok(()) if was_failing => warn(format_args!("writing {path} again")),
                _ => {}
            }
            was_failing = outcome.is_err();
        }
    }

    async fn replace(self, page: Arc<Page>) -> io::Result<()> {
        let text = page.body(Format::Prometheus, false).await?;
        let write = move || {
            let mut draft = self.draft()?;
            draft.write_all(&text)?;
            draft.persist(&self.0)?;
            Ok(())
        };
        tokio::task::spawn_blocking(write).await?
    }

    /// node_exporter reads only `*.prom`, and runs as another user, whom the umask may keep out.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let draft = tempfile::Builder::new()
            .prefix(".lltop-")
            .tempfile_in(self.0.parent().unwrap_or(Path::new(".")))?;
        let readable = Permissions::from_mode(0o644);
        draft.as_file().set_permissions(readable)?;
        Ok(draft)
    }
}
