//! Where the newest snapshot is posted. Its readers never wait for a server.

use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use flate2::Compression;
use flate2::write::GzEncoder;
use hyper::body::Bytes;
use lltop_model::frame::Frame;
use lltop_output::prometheus::{Format, Snapshot, is_up};
use tokio::sync::{OnceCell, watch};

/// Frames come whether or not servers answer, so this long without one is a fault of lltop's.
const STALL_INTERVALS: f64 = 5.0;
const LEAST_STALL_S: f64 = 60.0;

pub struct Board {
    began: Instant,
    newest: watch::Sender<Arc<Page>>,
}

/// A snapshot. Each of its four encodings is made once, however many ask for it.
#[derive(Default)]
pub struct Page {
    snapshot: Arc<Snapshot>,
    bodies: [[OnceCell<Bytes>; 2]; 2],
    /// Servers that are up, and all.
    servers: (usize, usize),
    stale_at_s: Option<f64>,
}

impl Page {
    pub async fn body(self: Arc<Self>, format: Format, gzip: bool) -> std::io::Result<Bytes> {
        let snapshot = self.snapshot.clone();
        let encode = move || -> std::io::Result<Bytes> {
            let text = snapshot.text(format);
            if !gzip {
                return Ok(text.into());
            }
            let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
            packed.write_all(text.as_bytes())?;
            Ok(packed.finish()?.into())
        };
        // A task of its own, so that a reader who leaves does not abandon the work to the next.
        let shared = tokio::spawn(async move {
            self.bodies[format as usize][usize::from(gzip)]
                .get_or_try_init(|| async { tokio::task::spawn_blocking(encode).await? })
                .await
                .cloned()
        });
        shared.await?
    }
}

impl Board {
    pub fn new() -> Self {
        Self {
            began: Instant::now(),
            newest: watch::Sender::default(),
        }
    }

    pub fn now_s(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    pub fn post(&self, snapshot: Snapshot, frame: &Frame) {
        let up = frame.servers.iter().filter(|server| is_up(server)).count();
        let patience_s = STALL_INTERVALS * frame.interval_s.unwrap_or(0.0);
        self.newest.send_replace(Arc::new(Page {
            snapshot: Arc::new(snapshot),
            bodies: Default::default(),
            servers: (up, frame.servers.len()),
            stale_at_s: Some(self.now_s() + patience_s.max(LEAST_STALL_S)),
        }));
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Page>> {
        self.newest.subscribe()
    }

    pub fn page(&self) -> Arc<Page> {
        self.newest.borrow().clone()
    }

    /// Of the exporter, not of Lustre: a restart would mend no server, and lose the counters.
    pub fn health(&self, now_s: f64) -> Result<String, String> {
        let page = self.newest.borrow();
        let (up, all) = page.servers;
        match page.stale_at_s {
            None => Ok("ok: taking the first reading\n".to_owned()),
            Some(at_s) if now_s > at_s => Err("stalled: the metrics are old\n".to_owned()),
            Some(_) => Ok(format!("ok: {up} of {all} servers answer\n")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_intervals_without_a_frame_are_a_stall() {
        let board = Board::new();
        let frame = Frame {
            interval_s: Some(100.0),
            ..Frame::default()
        };
        board.post(Snapshot::default(), &frame);
        assert!(board.health(499.0).is_ok());
        assert!(board.health(board.now_s() + 501.0).is_err());
    }
}
