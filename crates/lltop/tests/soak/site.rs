//! Three servers, each behind its own sshd, and the lltop that is watched while it reads them.

use std::time::{Duration, Instant};

use lltop_testkit::Programs;
use lltop_testkit::sshd::{Sshd, route};
use tempfile::TempDir;

use crate::daemon::Daemon;
use crate::footprint::{self, Footprint};
use crate::lustre::{Lustre, Story, View};
use crate::metrics::Metrics;

pub const SERVERS: [&str; 3] = ["mds1", "oss1", "oss2"];

/// It has no awk, and so answers in plain text.
pub const PLAIN_SERVER: usize = 2;

const SCRAPE_PERIOD: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Site {
    pub lustre: Lustre,
    pub metrics: Metrics,
    daemon: Daemon,
    pub sshds: [Sshd; 3],
    footprint: Footprint,
    recording: TempDir,
    began: Instant,
    _programs: Programs,
}

/// What is left of a site to judge.
pub struct Run {
    pub story: Story,
    pub metrics: Metrics,
    pub footprint: Footprint,
    pub recording: TempDir,
}

impl Site {
    pub fn start(seed: u64, length: Duration) -> Option<Self> {
        let sshds = [Sshd::start()?, Sshd::start()?, Sshd::start()?];
        footprint::adopt_orphans();
        let lustre = Lustre::new(seed, (length + PATIENCE).as_secs() as usize);
        for (server, sshd) in sshds.iter().enumerate() {
            lustre.install(server, &sshd.remote);
        }
        sshds[PLAIN_SERVER].remote.add("awk", "exit 127");
        let programs = Programs::default();
        route(&programs, &Vec::from_iter(SERVERS.into_iter().zip(&sshds)));
        let recording = tempfile::tempdir().expect("a temporary folder");
        let mut site = Self {
            lustre,
            metrics: Metrics::default(),
            daemon: Daemon::start(&programs, recording.path()),
            sshds,
            footprint: Footprint::default(),
            recording,
            began: Instant::now(),
            _programs: programs,
        };
        site.settle();
        Some(site)
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Scrapes and measures until the condition holds.
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            let is_late = Instant::now() > deadline;
            assert!(
                !is_late,
                "waited in vain until {what}; {:?}\n{}",
                self.footprint.newest(),
                self.daemon.log()
            );
            std::thread::sleep(SCRAPE_PERIOD);
            if let Some(text) = self.daemon.scrape() {
                self.metrics.take(&text);
            }
            let series = self.metrics.series();
            self.footprint.measure(self.daemon.pid(), series);
        }
    }

    /// Waits until lltop has caught up with every server, and holds no more than it did at first.
    pub fn settle(&mut self) {
        let since_s = self.lustre.story().now_s();
        // Jobs are asked for only after a good answer, so the second shows that a whole round came.
        self.until("every server is read", |site| {
            site.lustre.story().servers.iter().all(|server| {
                let readings = server.readings.iter().rev();
                let recent = readings.take_while(|(_, at_s)| *at_s > since_s);
                recent.filter(|(view, _)| *view == View::Jobs).count() >= 2
            })
        });
        let frames = self.metrics.frames.len();
        self.until("all is well", |site| {
            site.metrics.frames.len() > frames && site.metrics.is_well()
        });
        self.footprint.take_first_as_usual();
        self.until("lltop holds as little as at first", |site| {
            site.footprint.is_as_usual()
        });
    }

    /// Lets the last traffic come through, and ends lltop.
    pub fn finish(mut self) -> Run {
        let mut story = self.lustre.story();
        let now_s = story.now_s();
        for job in &mut story.cluster.jobs {
            job.end = job.end.min(now_s);
        }
        drop(story);
        // The second time lets the exporter publish what it held back for new series.
        (0..2).for_each(|_| self.settle());

        let status = self.daemon.terminate();
        assert!(status.success(), "{status}: {}", self.daemon.log());
        let deadline = Instant::now() + PATIENCE;
        while footprint::others().len() > self.sshds.len() {
            assert!(Instant::now() < deadline, "left: {:?}", footprint::others());
            std::thread::sleep(SCRAPE_PERIOD);
        }
        Run {
            story: self.lustre.story().clone(),
            metrics: self.metrics,
            footprint: self.footprint,
            recording: self.recording,
        }
    }
}
