//! What goes wrong, and where that leaves each target and server at a given time.

use std::ops::Range;

use super::Cluster;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Someone zeroes a target's counters: its own, its exports' and its jobs'.
    Clear { target: usize, at: f64 },
    /// The target is unmounted `at`, is `mounted` on the server `to` with fresh counters, and
    /// serves again once it has `recovered`, having evicted one client.
    Failover {
        target: usize,
        to: usize,
        at: f64,
        mounted: f64,
        recovered: f64,
    },
    /// The server refuses logins, and goes on serving files.
    Down { server: usize, during: Range<f64> },
    /// Commands on the server don't return until the end; it goes on serving files.
    Hung { server: usize, during: Range<f64> },
}

/// Whether a command can be run on a server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Up,
    Down,
    Hung { until: f64 },
}

/// A target's time on one server.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub server: usize,
    pub mounted: f64,
    pub recovered: f64,
    pub left: f64,
}

impl Stay {
    pub fn follows_failover(&self) -> bool {
        self.mounted > Cluster::BOOT
    }
}

impl Cluster {
    /// A host that is none of the servers is down.
    pub fn reach(&self, host: &str, now: f64) -> Reach {
        let Some(asked) = self.server(host) else {
            return Reach::Down;
        };
        let trouble = self.events.iter().find_map(|event| match event {
            Event::Down { server, during } if *server == asked && during.contains(&now) => {
                Some(Reach::Down)
            }
            Event::Hung { server, during } if *server == asked && during.contains(&now) => {
                Some(Reach::Hung { until: during.end })
            }
            _ => None,
        });
        trouble.unwrap_or(Reach::Up)
    }

    /// The server that has `target` mounted at `now`.
    pub fn holder(&self, target: usize, now: f64) -> Option<usize> {
        self.stay(target, now).map(|stay| stay.server)
    }

    pub(super) fn stay(&self, target: usize, now: f64) -> Option<Stay> {
        let mut stays = self.stays(target).into_iter();
        stays.find(|stay| (stay.mounted..stay.left).contains(&now))
    }

    /// A target's failovers must be listed in the order of time.
    pub(super) fn stays(&self, asked: usize) -> Vec<Stay> {
        let mut stays = Vec::new();
        let mut last = Stay {
            server: self.targets[asked].server,
            mounted: Self::BOOT,
            recovered: Self::BOOT,
            left: f64::INFINITY,
        };
        for event in &self.events {
            if let Event::Failover {
                target,
                to,
                at,
                mounted,
                recovered,
            } = *event
                && target == asked
            {
                stays.push(Stay { left: at, ..last });
                last = Stay {
                    server: to,
                    mounted,
                    recovered,
                    ..last
                };
            }
        }
        stays.push(last);
        stays
    }

    /// When the target's counters were last zero.
    pub(super) fn counting_since(&self, asked: usize, now: f64) -> f64 {
        let resets = self.events.iter().filter_map(|event| match *event {
            Event::Clear { target, at }
            | Event::Failover {
                target,
                mounted: at,
                ..
            } => (target == asked && at <= now).then_some(at),
            _ => None,
        });
        resets.fold(Self::BOOT, f64::max)
    }
}
