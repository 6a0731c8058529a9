//! The metrics of the newest frame. A scrape reads only these, so it never waits for a server.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use lltop_model::frame::Frame;
use lltop_output::prometheus::{Format, Snapshot, is_up};
use tokio::sync::{OnceCell, watch};

/// Frames arrive even if no server responds, so this many intervals without one is a fault in lltop.
const STALL_INTERVALS: f64 = 5.0;
const MIN_STALL_S: f64 = 60.0;

/// The newest page of metrics, shared by the HTTP server and the text file.
pub struct MetricsCache {
    began: Instant,
    newest: watch::Sender<Arc<Page>>,
}

/// The health of the exporter, not of Lustre: a restart would fix no server, and lose the counters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExporterHealth {
    Starting,
    Running { servers_up: usize, servers: usize },
    Stalled,
}

/// A snapshot. Each of its two formats is encoded once, however many clients ask for it.
#[derive(Default)]
pub struct Page {
    snapshot: Arc<Snapshot>,
    bodies: [OnceCell<Bytes>; 2],
    /// The number of hosts that are up, and the number of all hosts.
    servers: (usize, usize),
    stale_at_s: Option<f64>,
}

impl Page {
    /// The encoded metrics. The first call for each format encodes them.
    pub async fn body(self: Arc<Self>, format: Format) -> std::io::Result<Bytes> {
        let snapshot = self.snapshot.clone();
        let encode = move || Bytes::from(snapshot.text(format));
        // A task of its own, so that the work continues if this client disconnects.
        let shared = tokio::spawn(async move {
            self.bodies[format as usize]
                .get_or_try_init(|| async { tokio::task::spawn_blocking(encode).await })
                .await
                .cloned()
        });
        Ok(shared.await??)
    }
}

impl MetricsCache {
    pub fn new() -> Self {
        Self {
            began: Instant::now(),
            newest: watch::Sender::default(),
        }
    }

    /// Monotonic seconds since the exporter started.
    pub fn now_s(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    /// Publishes the metrics of a new frame.
    pub fn replace(&self, snapshot: Snapshot, frame: &Frame) {
        let up = frame.hosts.iter().filter(|server| is_up(server)).count();
        let timeout_s = STALL_INTERVALS * frame.interval_s.unwrap_or(0.0);
        self.newest.send_replace(Arc::new(Page {
            snapshot: Arc::new(snapshot),
            bodies: Default::default(),
            servers: (up, frame.hosts.len()),
            stale_at_s: Some(self.now_s() + timeout_s.max(MIN_STALL_S)),
        }));
    }

    /// A receiver that is notified of each new page.
    pub fn subscribe(&self) -> watch::Receiver<Arc<Page>> {
        self.newest.subscribe()
    }

    /// The newest page, which is empty before the first frame.
    pub fn page(&self) -> Arc<Page> {
        self.newest.borrow().clone()
    }

    /// Whether frames are still arriving at the time `now_s`.
    pub fn health(&self, now_s: f64) -> ExporterHealth {
        let page = self.newest.borrow();
        let (servers_up, servers) = page.servers;
        match page.stale_at_s {
            None => ExporterHealth::Starting,
            Some(at_s) if now_s > at_s => ExporterHealth::Stalled,
            Some(_) => ExporterHealth::Running {
                servers_up,
                servers,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_intervals_without_a_frame_are_a_stall() {
        let cache = MetricsCache::new();
        let frame = Frame {
            interval_s: Some(100.0),
            ..Frame::default()
        };
        cache.replace(Snapshot::default(), &frame);
        assert!(matches!(
            cache.health(499.0),
            ExporterHealth::Running { .. }
        ));
        assert_eq!(cache.health(cache.now_s() + 501.0), ExporterHealth::Stalled);
    }
}
