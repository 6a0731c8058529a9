//! Which files a reading is made of, and which server each belongs to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lltop_model::text::natural_order;

use super::Error;

/// The server of a reading that is one file and names none.
const UNNAMED: &str = "saved";
const EXTENSIONS: [&str; 8] = ["gz", "zst", "xz", "bz2", "txt", "log", "out", "text"];

#[derive(Debug)]
pub(crate) struct Source {
    pub server: Arc<str>,
    pub files: Vec<PathBuf>,
    /// A folder of files, so that it is surely meant as a server.
    pub is_folder: bool,
}

/// With `is_one_server`, a directory's files are the parts of one answer.
pub(crate) fn sources(reading: &Path, is_one_server: bool) -> Result<Vec<Source>, Error> {
    if !reading.is_dir() {
        return Ok(vec![Source {
            server: UNNAMED.into(),
            files: vec![reading.to_owned()],
            is_folder: false,
        }]);
    }
    let (folders, files) = entries(reading)?;
    if is_one_server {
        return Ok(vec![Source {
            server: UNNAMED.into(),
            files,
            is_folder: false,
        }]);
    }
    let mut sources = Vec::new();
    for folder in folders {
        let (below, files) = entries(&folder)?;
        if !below.is_empty() && files.is_empty() {
            return Err(Error::Nested(reading.to_owned()));
        }
        sources.push(Source {
            server: name(&folder).into(),
            files,
            is_folder: true,
        });
    }
    for file in files {
        let mut server = name(&file);
        while let Some((stem, _)) = server
            .rsplit_once('.')
            .filter(|(_, extension)| EXTENSIONS.contains(extension))
        {
            server.truncate(stem.len());
        }
        match sources.iter_mut().find(|source| *source.server == server) {
            Some(source) => source.files.push(file),
            None => sources.push(Source {
                server: server.into(),
                files: vec![file],
                is_folder: false,
            }),
        }
    }
    sources.sort_by(|a, b| natural_order(&a.server, &b.server));
    Ok(sources)
}

/// A directory's folders and files by name, without hidden ones.
fn entries(directory: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
    let listed = std::fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        listed.map_err(|cause| Error::Unreadable(directory.to_owned(), cause))?;
    paths.retain(|path| !name(path).starts_with('.'));
    paths.sort();
    Ok(paths.into_iter().partition(|path| path.is_dir()))
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
