//! Three servers, each behind its own sshd, and the lltop that is watched while it reads them.

use std::time::{Duration, Instant};

use lltop_testkit::exporter::Exporter;
use lltop_testkit::sshd::{Sshd, TEST_USER, route};
use lltop_testkit::{Programs, eventually, http};
use tempfile::TempDir;

use crate::footprint::{self, Footprint};
use crate::lltop;
use crate::lustre::{Lustre, Story, View};
use crate::metrics::Metrics;

pub const SERVERS: [&str; 3] = ["mds1", "oss1", "oss2"];

/// It has no awk, and so answers in plain text.
pub const PLAIN_SERVER: usize = 2;

/// How many jobs have series at once.
pub const TOP: usize = 50;

const SCRAPE_PERIOD: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Site {
    pub lustre: Lustre,
    pub metrics: Metrics,
    exporter: Exporter,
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
        let mut command = lltop();
        command
            .env("PATH", programs.path())
            .env("XDG_STATE_HOME", programs.folder())
            .args(["export", "--scrape-interval=0.2", &format!("--top={TOP}")])
            .args(["--numeric", "-i0.5", "--timeout=3", "--reduce=always"])
            .args(["--user", TEST_USER, "--rotate=20s", "--record"])
            .arg(recording.path())
            .args(SERVERS);
        let mut site = Self {
            lustre,
            metrics: Metrics::default(),
            exporter: Exporter::start(&mut command),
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
                self.exporter.daemon.log()
            );
            std::thread::sleep(SCRAPE_PERIOD);
            let Exporter { daemon, address } = &mut self.exporter;
            assert_eq!(daemon.status(), None, "{}", daemon.log());
            // A request that took us too long to send gets no reply.
            if let Some(reply) = http::send(address, "GET /metrics HTTP/1.0\r\n\r\n") {
                self.metrics.take(&reply.text());
            }
            let series = self.metrics.series();
            self.footprint.measure(daemon.pid(), series);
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
        let mut site = lltop_sim::Site::clone(&story.cluster);
        for job in &mut site.jobs {
            job.end = job.end.min(now_s).max(job.start);
        }
        story.cluster = lltop_sim::Cluster::from_site(site).expect("a valid site");
        drop(story);
        // The second time lets the exporter publish what it held back for new series.
        (0..2).for_each(|_| self.settle());

        let status = self.exporter.daemon.terminate();
        assert!(status.success(), "{status}: {}", self.exporter.daemon.log());
        eventually(|| match footprint::others() {
            left if left.len() > self.sshds.len() => Err(format!("left: {left:?}")),
            _ => Ok(()),
        });
        Run {
            story: self.lustre.story().clone(),
            metrics: self.metrics,
            footprint: self.footprint,
            recording: self.recording,
        }
    }
}
