//! Resolves the likeliest files first, until the limit or the deadline.

use std::sync::Arc;

use jiff::Timestamp;
use lltop_analyze::trace::FileFacts;
use lltop_collect::driver::ErrorCause;
use lltop_collect::files::{FileLayout, LookupError, Resolver};
use lltop_lustre::open_files::OpenFile;
use lltop_model::candidate::FileGap;
use lltop_model::target::Target;
use tokio::time::Instant;

/// The first batch is small, so that a slow file system still gives the likeliest paths.
const FIRST_BATCH: usize = 8;
const BATCH: usize = 128;

/// A file and what is known about it.
pub(super) type Entry = (OpenFile, FileFacts);

/// The lookups on one client. A command that has failed is not run again.
pub(super) struct Lookups {
    pub resolver: Resolver,
    pub host: Arc<str>,
    pub mount: String,
    pub gaps: Vec<FileGap>,
}

impl Lookups {
    /// Finds paths and layouts in order, and starts no batch after `end`. Returns how many files
    /// were left for lack of time.
    pub async fn paths_and_layouts(&mut self, entries: &mut [Entry], end: Instant) -> usize {
        let (mut left, mut reads_layouts) = (entries.len(), true);
        let (first, rest) = entries.split_at_mut(FIRST_BATCH.min(left));
        for (number, batch) in std::iter::once(first)
            .chain(rest.chunks_mut(BATCH))
            .enumerate()
        {
            if number > 0 && Instant::now() >= end {
                break;
            }
            let fids = Vec::from_iter(batch.iter().map(|(file, _)| file.fid));
            match self.resolver.paths(&fids).await {
                Ok(paths) => batch
                    .iter_mut()
                    .zip(paths)
                    .for_each(|((_, facts), path)| facts.path = path),
                Err(error) if number > 0 && is_deadline(&error) => break,
                Err(error) => {
                    self.note("lfs fid2path", error);
                    return 0;
                }
            }
            if reads_layouts {
                match self.resolver.layouts(&paths_of(batch)).await {
                    Ok(mut layouts) => {
                        for (file, facts) in batch.iter_mut() {
                            let layout = facts.path.as_ref().and_then(|path| layouts.remove(path));
                            facts.is_directory = layout.as_ref().map(|it| it.is_directory);
                            facts.targets = layout.map(|it| targets(file, &it));
                        }
                    }
                    Err(error) if number > 0 && is_deadline(&error) => break,
                    Err(error) => {
                        self.note("lfs getstripe", error);
                        reads_layouts = false;
                    }
                }
            }
            left -= batch.len();
        }
        left
    }

    /// Finds owners and times. This asks the OSTs too, so it comes last: a dead one costs only this.
    pub async fn statuses(&mut self, entries: &mut [Entry]) {
        let mut first_error = None;
        for batch in entries.chunks_mut(BATCH) {
            let now_s = Timestamp::now().as_second();
            let statuses = match self.resolver.statuses(&paths_of(batch)).await {
                Ok((statuses, error)) => {
                    first_error = first_error.or(error);
                    statuses
                }
                Err(error) => return self.note("stat", error),
            };
            for (file, facts) in batch {
                let Some(status) = statuses.get(&file.fid.inode()) else {
                    continue;
                };
                facts.owner = Some(status.uid.to_string().into());
                // The clocks of clients differ a little, in either direction.
                facts.age_s = Some(now_s.abs_diff(status.modified_s));
            }
        }
        if let Some(error) = first_error {
            self.note("stat", error);
        }
    }

    fn note(&mut self, command: &'static str, error: LookupError) {
        let host = self.host.clone();
        self.gaps.push(match error {
            LookupError::NotPermitted if command == "lfs fid2path" => FileGap::NotPermitted {
                host,
                mount: self.mount.clone(),
            },
            error => FileGap::LookupFailed {
                host,
                command,
                cause: error.to_string(),
            },
        });
    }
}

fn is_deadline(error: &LookupError) -> bool {
    matches!(error, LookupError::Host(error) if error.cause == ErrorCause::Deadline)
}

fn paths_of(entries: &[Entry]) -> Vec<&str> {
    entries
        .iter()
        .filter_map(|(_, facts)| facts.path.as_deref())
        .collect()
}

fn targets(file: &OpenFile, layout: &FileLayout) -> Vec<Target> {
    let mdt = Target::new(file.mdt.clone());
    let osts = layout
        .osts
        .iter()
        .map(|index| Target::new(format!("{}-OST{index:04x}", mdt.fs())));
    layout
        .has_data_on_mdt
        .then(|| mdt.clone())
        .into_iter()
        .chain(osts)
        .collect()
}
