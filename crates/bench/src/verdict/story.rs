//! What happens on a random site.

use std::ops::Range;

use lltop_sim::{Cluster, Fault, FaultKind, Mix, Op, Service, Step, User};
use strum::{EnumMessage, VariantArray};

use super::site::{Builder, FREE_NODES, MIB};

/// More than any node achieves: the job runs as fast as it can.
const UNLIMITED: f64 = 1e6;

/// The comment on each one is its title in the confusion matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumMessage, VariantArray)]
pub enum Story {
    /// only ordinary jobs
    Ordinary,
    /// a lone job that saturates the hardware
    LoneJob,
    /// a checkpoint
    Checkpoint,
    /// `cp` or a backup
    Copy,
    /// `tar` or `rm -r`
    ManyFiles,
    /// A slow OST disk
    SlowOst,
    /// A slow MDT disk
    SlowMdt,
    /// A slow client link
    SlowClientLink,
    /// A slow server link
    SlowServerLink,
    /// Too few threads
    FewThreads,
    /// A dead server
    DeadServer,
    /// A target that is not mounted
    Unmounted,
    /// A recovery
    Recovery,
    /// A full OST
    FullTarget,
    /// No inodes
    NoInodes,
    /// A failed `health_check`
    FailedHealthCheck,
    /// A metadata storm
    MetadataStorm,
    /// A storm of failed lookups
    FailedLookups,
    /// A bandwidth hog
    BandwidthHog,
    /// Small I/O
    SmallIo,
    /// A hot OST
    HotTarget,
    /// Lock contention
    LockContention,
}

impl Story {
    const HARMLESS: usize = 5;

    pub fn title(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    pub fn is_harmless(self) -> bool {
        (self as usize) < Self::HARMLESS
    }
}

/// One site, and what was done to it.
pub struct Case {
    pub seed: u64,
    pub story: Story,
    pub cluster: Cluster,
    /// When the story begins. The first reading is at 0.
    pub onset: f64,
    /// The jobs of the story.
    pub jobs: Vec<usize>,
    /// The names of the targets or servers that it concerns. Empty if that could be any.
    pub places: Vec<String>,
    pub slow_client: Option<usize>,
    pub has_scheduler: bool,
}

impl Case {
    pub fn new(seed: u64, max_osts: usize) -> anyhow::Result<Self> {
        let mut builder = Builder::new(seed, max_osts);
        let story = match builder.chance(0.4) {
            true => Story::VARIANTS[builder.random.usize(..Story::HARMLESS)],
            false => Story::VARIANTS[builder.random.usize(Story::HARMLESS..Story::VARIANTS.len())],
        };
        // A target that is gone before the first reading is known only to a client's mount.
        let onset = match builder.chance(0.5) && story != Story::Unmounted {
            true => -builder.log_uniform(30.0..=1800.0),
            false => 10.0 + 10.0 * builder.random.f64(),
        };
        builder.add_background(story != Story::LoneJob);
        let mut plot = Plot {
            builder,
            onset,
            jobs: Vec::new(),
            places: Vec::new(),
            slow_client: None,
        };
        plot.tell(story);
        let Plot { mut builder, .. } = plot;
        builder.site.add_noise(seed);
        Ok(Self {
            seed,
            story,
            has_scheduler: builder.chance(0.6),
            cluster: Cluster::from_site(builder.site)?,
            onset,
            jobs: plot.jobs,
            places: plot.places,
            slow_client: plot.slow_client,
        })
    }
}

struct Plot {
    builder: Builder,
    onset: f64,
    jobs: Vec<usize>,
    places: Vec<String>,
    slow_client: Option<usize>,
}

impl Plot {
    fn fault(&mut self, kind: FaultKind) {
        self.builder
            .site
            .faults
            .push(Fault::since(kind, self.onset));
    }

    fn place(&mut self, targets: Range<usize>) -> usize {
        let target = self.builder.random.usize(targets);
        self.places
            .push(self.builder.site.targets[target].name.clone());
        target
    }

    fn job(
        &mut self,
        user: User,
        nodes: Range<usize>,
        targets: &[usize],
        each: f64,
        steps: &[Step],
    ) -> usize {
        let job = (self.builder.site).add_job("story", user, nodes, self.onset..f64::INFINITY);
        let mix = Mix::new(each * targets.len() as f64, steps);
        self.builder
            .site
            .add_load(job, targets.iter().copied(), mix);
        self.jobs.push(job);
        job
    }

    /// One job, two equals, 70% beside 30%, four, or one user's 40 small jobs.
    fn culprits(&mut self, targets: &[usize], each: f64, steps: &[Step]) {
        let widths = match self.builder.random.usize(..8) {
            0 => vec![16, 16],
            1 => vec![28, 12],
            2 => vec![10; 4],
            3 => vec![1; FREE_NODES],
            _ => vec![self.builder.random.usize(16..=FREE_NODES)],
        };
        let (mut first, mut user) = (0, self.builder.new_user());
        for width in widths {
            if width > 1 {
                user = self.builder.new_user();
            }
            self.job(user, first..first + width, targets, each, steps);
            first += width;
        }
    }

    fn transfer(&mut self, per_s: f64, bytes: u64) -> [Step; 1] {
        let op = if self.builder.chance(0.5) {
            Op::Read
        } else {
            Op::Write
        };
        [Step::io(op, per_s, bytes)]
    }

    fn metadata(&mut self) -> Vec<Step> {
        use Op::*;
        let shares: &[(Op, f64)] = match self.builder.random.usize(..3) {
            0 => &[(Getattr, 0.8), (Open, 0.1), (Close, 0.1), (Enqueue, 0.9)],
            1 => &[
                (Open, 0.3),
                (Mknod, 0.3),
                (Close, 0.3),
                (Getattr, 0.1),
                (Enqueue, 0.4),
            ],
            _ => &[(Unlink, 0.7), (Getattr, 0.3), (Enqueue, 0.3)],
        };
        Vec::from_iter(
            shares
                .iter()
                .map(|&(op, share)| Step::new(op, share * UNLIMITED)),
        )
    }

    fn tell(&mut self, story: Story) {
        use FaultKind::*;
        let site = &self.builder.site;
        let (osts, mdts, all, nodes) = (
            site.osts(),
            site.mdts(),
            0..site.targets.len(),
            site.nodes().count(),
        );
        let server_of = |plot: &Self, target: usize| plot.builder.site.targets[target].server;
        let (user, wide) = (self.builder.new_user(), self.builder.stripes(64));
        match story {
            Story::Ordinary => {}
            Story::LoneJob => {
                let (targets, steps) = match self.builder.chance(0.5) {
                    true => (wide, self.transfer(UNLIMITED, MIB).to_vec()),
                    false => (vec![self.builder.random.usize(mdts)], self.metadata()),
                };
                self.job(user, 0..16, &targets, 8.0, &steps);
            }
            Story::Checkpoint => {
                let steps = [Step::io(Op::Write, UNLIMITED, 4 * MIB)];
                let each = self.builder.log_uniform(0.03..=0.3);
                self.job(user, 0..8, &wide, each, &steps);
            }
            Story::Copy => {
                let (targets, steps) = (self.builder.stripes(2), self.transfer(UNLIMITED, MIB));
                self.job(user, 0..1, &targets, 1.0, &steps);
            }
            Story::ManyFiles => {
                let (mdt, steps) = (self.builder.random.usize(mdts), self.metadata());
                self.job(user, 0..1, &[mdt], 1.0, &steps);
            }
            Story::SlowOst | Story::SlowMdt => {
                let is_ost = story == Story::SlowOst;
                let target = self.place(if is_ost { osts } else { mdts });
                let factor =
                    self.builder
                        .log_uniform(if is_ost { 5.0..=100.0 } else { 50.0..=1000.0 });
                let [reads, writes] = [[factor, factor], [1.0, factor], [factor, 1.0]]
                    [self.builder.random.usize(..3)];
                self.fault(SlowDisk {
                    target,
                    reads,
                    writes,
                });
            }
            Story::SlowClientLink => {
                let client = self.builder.random.usize(FREE_NODES..nodes);
                let factor = self.builder.log_uniform(100.0..=2000.0);
                self.slow_client = Some(client);
                self.fault(SlowClientLink { client, factor });
            }
            Story::SlowServerLink => {
                let ost = self.builder.random.usize(osts.clone());
                let (server, factor) = (
                    server_of(self, ost),
                    self.builder.log_uniform(30.0..=1000.0),
                );
                let targets = self
                    .builder
                    .site
                    .targets
                    .iter()
                    .filter(|it| it.server == server);
                self.places = targets.map(|it| it.name.clone()).collect();
                self.fault(SlowServerLink { server, factor });
            }
            Story::FewThreads | Story::DeadServer | Story::FailedHealthCheck => {
                let target = match self.builder.chance(0.3) {
                    true => self.builder.random.usize(mdts.clone()),
                    false => self.builder.random.usize(osts),
                };
                let server = server_of(self, target);
                self.places
                    .push(self.builder.site.servers[server].name.clone());
                let service = if mdts.contains(&target) {
                    Service::Mdt
                } else {
                    Service::OstIo
                };
                let threads = self.builder.random.u32(1..=2);
                self.fault(match story {
                    Story::FewThreads => FewThreads {
                        server,
                        service,
                        threads,
                    },
                    Story::DeadServer => DeadServer { server },
                    _ => FailedHealthCheck { target },
                });
                // Saved text cannot show a server that it never had.
                if story == Story::DeadServer {
                    self.onset = self.onset.max(12.0);
                    self.builder.site.faults[0].during.start = self.onset;
                }
            }
            Story::Unmounted | Story::Recovery => {
                let target = self.place(osts);
                let to = server_of(self, target);
                let mounted = if story == Story::Recovery {
                    self.onset + 1.0
                } else {
                    600.0
                };
                (self.builder.site.faults).push(Fault::failover(
                    target,
                    to,
                    [self.onset, mounted, 900.0],
                ));
            }
            Story::FullTarget => {
                let target = self.place(osts);
                self.fault(FullTarget { target });
            }
            Story::NoInodes => {
                let target = self.place(all);
                self.fault(NoInodes { target });
            }
            Story::MetadataStorm | Story::FailedLookups => {
                let steps = match story {
                    Story::MetadataStorm => self.metadata(),
                    _ => vec![Step::new(Op::Enqueue, UNLIMITED)],
                };
                let (mdt, each) = (self.place(mdts), self.builder.log_uniform(8.0..=64.0));
                self.culprits(&[mdt], each, &steps);
            }
            Story::BandwidthHog | Story::SmallIo => {
                let bytes = match story {
                    Story::SmallIo => 4096 << self.builder.random.u32(..3),
                    _ => MIB << self.builder.random.u32(..3),
                };
                let (steps, each) = (
                    self.transfer(UNLIMITED, bytes),
                    self.builder.log_uniform(2.0..=8.0),
                );
                self.culprits(&wide, each, &steps);
            }
            Story::HotTarget => {
                let (ost, steps) = (self.place(osts), self.transfer(UNLIMITED, MIB));
                self.culprits(&[ost], 8.0, &steps);
            }
            Story::LockContention => {
                let (target, width) = (self.place(osts), self.builder.random.usize(2..=16));
                let steps = [Step::io(Op::Write, UNLIMITED, 2048)];
                let job = self.job(user, 0..width, &[target], 2.0, &steps);
                let handoff_us = self.builder.log_uniform(500.0..=5000.0);
                self.fault(LockContention {
                    job,
                    target,
                    handoff_us,
                });
            }
        }
    }
}
