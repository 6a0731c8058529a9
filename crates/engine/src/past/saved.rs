//! Finished frames from saved `lctl get_param` text.

use std::collections::HashSet;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lltop_analyze::load::Settings;
use lltop_collect::clients;
use lltop_collect::counters::Selection;
use lltop_collect::lookup::Polling;
use lltop_collect::nid_map::NidMap;
use lltop_collect::replay::{self, Replay};
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::query::Key;
use lltop_transport::memory;
use tokio::runtime::Runtime;

use crate::error::Error;
use crate::load::NameOptions;
use crate::load::finish::{FrameFinisher, Naming};
use crate::runtime;

/// How long the first frame waits for names. No poll is delayed by it.
const NAME_TIMEOUT: Duration = Duration::from_secs(1);
/// The memory that a client or job with a few operations needs in a view.
const ROW_BYTES: usize = 1024;

/// How saved text is read.
pub struct SavedTextOptions {
    /// Whose counters the text holds.
    pub role: HostRole,
    /// Which targets are read.
    pub selection: Selection,
    /// The hosts of NIDs that DNS cannot name.
    pub nid_map: NidMap,
    /// How names are resolved.
    pub names: NameOptions,
    /// The site's settings for the rules.
    pub findings: Settings,
}

/// One frame for each pair of consecutive samples.
pub struct SavedFrames {
    /// The process ends with it, and freeing millions of records one by one would only cost time.
    replay: ManuallyDrop<Box<dyn Iterator<Item = Result<Frame, replay::Error>> + Send>>,
    naming: Naming,
    finisher: FrameFinisher,
    name_timeout: Duration,
    /// The view has a row for each client or job at each place.
    has_row_per_cell: bool,
    runtime: Option<Runtime>,
}

impl SavedFrames {
    /// `by` is the grouping of the view, which decides how much memory a frame's table needs.
    pub fn open(
        samples: Vec<PathBuf>,
        options: SavedTextOptions,
        by: &[Key],
    ) -> Result<Self, Error> {
        let SavedTextOptions {
            role,
            selection,
            nid_map,
            names,
            findings,
        } = options;
        tracing::info!(samples = samples.len(), ?role, "reading saved text");
        let runtime = (!names.is_numeric).then(runtime::build).transpose()?;
        let naming = {
            let _inside = runtime.as_ref().map(Runtime::enter);
            Naming::of(&names, nid_map.clone(), Polling::default())
        };
        Ok(Self {
            replay: ManuallyDrop::new(match role {
                HostRole::Servers => Box::new(Replay::new(samples, selection)),
                HostRole::Clients => Box::new(clients::Replay::new(samples, selection, nid_map)),
            }),
            naming,
            finisher: FrameFinisher::new(findings),
            name_timeout: NAME_TIMEOUT,
            has_row_per_cell: by.iter().any(|key| key.is_who())
                && by
                    .iter()
                    .any(|key| matches!(key, Key::Target | Key::Server | Key::Op)),
            runtime,
        })
    }
}

impl Iterator for SavedFrames {
    type Item = Result<Arc<Frame>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let frame = match self.replay.next()? {
            Ok(frame) => frame,
            Err(error) => return Some(Err(error.into())),
        };
        if let Err(error) =
            memory::ensure_room_for(|| max_rows(&frame, self.has_row_per_cell) * ROW_BYTES)
        {
            return Some(Err(Error::TableTooLarge(error)));
        }
        if let Some(runtime) = &self.runtime {
            runtime.block_on(self.naming.prepare(&frame, self.name_timeout, true));
            self.name_timeout = NAME_TIMEOUT / 20;
        }
        // Where jobs run now does not prove where they ran when the text was saved.
        Some(Ok(self.finisher.finish(frame, self.naming.names())))
    }
}

/// The number of rows for the active clients or the active jobs, whichever is larger.
fn max_rows(frame: &Frame, has_row_per_cell: bool) -> usize {
    let rows = [&frame.clients, &frame.jobs].map(|traffic| {
        let cells = traffic.deltas.iter().flat_map(|entry| &entry.delta.cells);
        match has_row_per_cell {
            true => cells.count(),
            false => HashSet::<_>::from_iter(cells.map(|cell| &cell.who)).len(),
        }
    });
    rows[0].max(rows[1])
}

impl Drop for SavedFrames {
    fn drop(&mut self) {
        // A lookup that hangs must not delay the exit.
        self.runtime
            .take()
            .into_iter()
            .for_each(|runtime| runtime.shutdown_timeout(Duration::from_millis(100)));
    }
}
