//! Which files a reading is made of, and which server each belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lltop_model::text::natural_order;

use super::error::Error;
use super::limits::MAX_ENTRIES;

/// The server of a reading that is one file and names none.
const UNNAMED: &str = "saved";
const EXTENSIONS: [&str; 8] = ["gz", "zst", "xz", "bz2", "txt", "log", "out", "text"];

#[derive(Debug)]
pub(crate) struct SavedHost {
    pub server: Arc<str>,
    pub files: Vec<PathBuf>,
    /// It is a directory, and so certainly meant as one server.
    pub is_folder: bool,
}

/// With `is_one_server`, a directory's files are the parts of one response.
pub(crate) fn sources(reading: &Path, is_one_server: bool) -> Result<Vec<SavedHost>, Error> {
    if !reading.is_dir() {
        return Ok(vec![SavedHost {
            server: UNNAMED.into(),
            files: vec![reading.to_owned()],
            is_folder: false,
        }]);
    }
    let (folders, files) = entries(reading)?;
    if is_one_server {
        return Ok(vec![SavedHost {
            server: UNNAMED.into(),
            files,
            is_folder: false,
        }]);
    }
    let mut sources = BTreeMap::new();
    for folder in folders {
        let (below, files) = entries(&folder)?;
        if !below.is_empty() && files.is_empty() {
            return Err(Error::Nested(reading.to_owned()));
        }
        let source = SavedHost {
            server: name(&folder).into(),
            files,
            is_folder: true,
        };
        sources.insert(name(&folder), source);
    }
    for file in files {
        let mut server = name(&file);
        while let Some((stem, _)) = server
            .rsplit_once('.')
            .filter(|(_, extension)| EXTENSIONS.contains(extension))
        {
            server.truncate(stem.len());
        }
        let source = sources
            .entry(server)
            .or_insert_with_key(|server| SavedHost {
                server: server.as_str().into(),
                files: Vec::new(),
                is_folder: false,
            });
        source.files.push(file);
    }
    let mut sources = Vec::from_iter(sources.into_values());
    sources.sort_by(|a, b| natural_order(&a.server, &b.server));
    Ok(sources)
}

/// A directory's folders and files by name, without hidden ones, pipes and devices.
fn entries(directory: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
    let listed = std::fs::read_dir(directory).and_then(|entries| {
        entries
            .take(MAX_ENTRIES + 1)
            .map(|entry| Ok(entry?.path()))
            .collect()
    });
    let mut paths: Vec<PathBuf> =
        listed.map_err(|cause| Error::Unreadable(directory.to_owned(), cause))?;
    if paths.len() > MAX_ENTRIES {
        return Err(Error::TooManyEntries(directory.to_owned()));
    }
    // A pipe would wait for a writer. A broken link stays, so that it is reported.
    let is_special = |path: &Path| {
        path.metadata()
            .is_ok_and(|it| !it.is_file() && !it.is_dir())
    };
    paths.retain(|path| !name(path).starts_with('.') && !is_special(path));
    paths.sort();
    Ok(paths.into_iter().partition(|path| path.is_dir()))
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
