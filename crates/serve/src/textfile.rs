//! The file for node_exporter's textfile collector. It is replaced atomically.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lltop_engine::warning::warn;
use lltop_output::prometheus::Format;
use tempfile::NamedTempFile;
use tokio::sync::watch;

use crate::acl;
use crate::cache::Page;
use crate::error::ExportError;
use crate::readers::AllowedReaders;

/// The path of the file, and who may read it.
#[derive(Clone)]
pub struct Textfile {
    path: PathBuf,
    readers: Arc<AllowedReaders>,
}

impl Textfile {
    /// Fails now if it could not be written later.
    pub fn new(path: PathBuf, readers: Arc<AllowedReaders>) -> Result<Self, ExportError> {
        let is_special = path.symlink_metadata().is_ok_and(|it| !it.is_file());
        if is_special || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(ExportError::NotAFile(path));
        }
        let textfile = Self { path, readers };
        let temporary = textfile
            .temporary()
            .map_err(|error| ExportError::Unwritable(textfile.path.clone(), error))?;
        if let Err(error) = textfile.share(temporary.as_file()) {
            warn(format_args!(
                "cannot set an ACL on {}: {error}. Only its owner and group can read it; \
                 give its directory node_exporter's group and the setgid bit, or use --allow-all-users",
                textfile.path.display()
            ));
        }
        if textfile
            .path
            .extension()
            .is_none_or(|ending| ending != "prom")
        {
            warn("node_exporter reads only files whose names end in .prom");
        }
        Ok(textfile)
    }

    /// Writes each new page. A slow or full disk delays nothing else, and the next page is tried again.
    pub async fn follow(self, mut pages: watch::Receiver<Arc<Page>>) {
        let mut was_failing = false;
        while pages.changed().await.is_ok() {
            let page = pages.borrow_and_update().clone();
            let outcome = self.clone().replace(page).await;
            let path = self.path.display();
            match &outcome {
                Err(error) if !was_failing => warn(format_args!("cannot write {path}: {error}")),
                Ok(()) if was_failing => warn(format_args!("writing {path} again")),
                _ => {}
            }
            tracing::debug!(%path, ?outcome, "replacing the text file");
            was_failing = outcome.is_err();
        }
    }

    async fn replace(self, page: Arc<Page>) -> io::Result<()> {
        let text = page.body(Format::Prometheus).await?;
        let write = move || {
            let mut temporary = self.temporary()?;
            // A file system without ACLs was reported at the start.
            let _ = self.share(temporary.as_file());
            temporary.write_all(&text)?;
            temporary.persist(&self.path)?;
            Ok(())
        };
        tokio::task::spawn_blocking(write).await?
    }

    fn directory(&self) -> &Path {
        let parent = self.path.parent().filter(|it| *it != Path::new(""));
        parent.unwrap_or(Path::new("."))
    }

    /// Its name does not end in `.prom`, so node_exporter does not read it.
    fn temporary(&self) -> io::Result<NamedTempFile> {
        let temporary = tempfile::Builder::new()
            .prefix(".lltop-")
            .tempfile_in(self.directory())?;
        let mode = if self.readers.is_everyone {
            0o644
        } else {
            0o640
        };
        temporary
            .as_file()
            .set_permissions(Permissions::from_mode(mode))?;
        Ok(temporary)
    }

    /// node_exporter runs as a system account, or as the owner of its directory.
    fn share(&self, file: &File) -> io::Result<()> {
        if self.readers.is_everyone {
            return Ok(());
        }
        let mut users = Vec::from_iter(self.readers.listed_users());
        users.push(self.directory().metadata()?.uid());
        acl::grant_read(file, &users, &self.readers.groups)
    }
}
