//! Finished frames from saved `lctl get_param` text.

use std::collections::HashSet;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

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
use crate::load::finish::{Judge, Naming};
use crate::runtime;

/// No tick is waiting, so the first frame may wait a little for its names.
const NAME_PATIENCE: Duration = Duration::from_secs(1);
/// What a client or job takes in a view, with a few operations.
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
}

/// One frame for each pair of neighbouring readings.
pub struct SavedFrames {
    /// The process ends with it, and freeing millions of records one by one would only cost time.
    replay: ManuallyDrop<Box<dyn Iterator<Item = Result<Frame, replay::Error>> + Send>>,
    naming: Naming,
    judge: Judge,
    patience: Duration,
    /// The view has a row for each client or job at each place.
    has_row_a_cell: bool,
    runtime: Option<Runtime>,
}

impl SavedFrames {
    /// `by` is the grouping of the view, which decides how much memory a frame's table needs.
    pub fn open(
        readings: Vec<PathBuf>,
        options: SavedTextOptions,
        by: &[Key],
    ) -> Result<Self, Error> {
        let SavedTextOptions {
            role,
            selection,
            nid_map,
            names,
        } = options;
        tracing::info!(readings = readings.len(), ?role, "reading saved text");
        let runtime = (!names.is_numeric).then(runtime::build).transpose()?;
        let naming = {
            let _inside = runtime.as_ref().map(Runtime::enter);
            Naming::of(&names, nid_map.clone(), Polling::default())
        };
        Ok(Self {
            replay: ManuallyDrop::new(match role {
                HostRole::Servers => Box::new(Replay::new(readings, selection)),
                HostRole::Clients => Box::new(clients::Replay::new(readings, selection, nid_map)),
            }),
            naming,
            judge: Judge::default(),
            patience: NAME_PATIENCE,
            has_row_a_cell: by.iter().any(|key| key.is_who())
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
            memory::ensure_room_for(|| most_rows(&frame, self.has_row_a_cell) * ROW_BYTES)
        {
            return Some(Err(Error::TableTooLarge(error)));
        }
        if let Some(runtime) = &self.runtime {
            runtime.block_on(self.naming.prepare(&frame, self.patience, true));
            self.patience = NAME_PATIENCE / 20;
        }
        // Where jobs run now does not prove where they ran when the text was saved.
        Some(Ok(self.judge.finish(frame, self.naming.names())))
    }
}

/// Of the clients or of the jobs that moved, whichever are more.
fn most_rows(frame: &Frame, has_row_a_cell: bool) -> usize {
    let rows = [&frame.clients, &frame.jobs].map(|traffic| {
        let cells = traffic.slices.iter().flat_map(|shown| &shown.slice.cells);
        match has_row_a_cell {
            true => cells.count(),
            false => HashSet::<_>::from_iter(cells.map(|cell| &cell.who)).len(),
        }
    });
    rows[0].max(rows[1])
}

impl Drop for SavedFrames {
    fn drop(&mut self) {
        // A look-up that hangs must not hold up the exit.
        self.runtime
            .take()
            .into_iter()
            .for_each(|runtime| runtime.shutdown_timeout(Duration::from_millis(100)));
    }
}
