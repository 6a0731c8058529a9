//! Clusters whose nodes print `/proc` and `/sys`, each with one fault to find.

mod files;

use std::fmt::Write;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Story {
    /// `ll_async_page` grows on c07, c23 and c41, of 64 clients.
    SlabLeak,
    /// `sdh` of store17 takes 180 ms a request, where 287 other disks take 5 to 7.
    SlowDisk,
    /// n1342 runs at 94 degrees, where the rest of 2,000 run at 62 to 70. Three are down.
    HotNode,
}

impl Story {
    pub const ALL: [Self; 3] = [Self::SlabLeak, Self::SlowDisk, Self::HotNode];

    pub fn name(self) -> &'static str {
        match self {
            Self::SlabLeak => "slab-leak",
            Self::SlowDisk => "slow-disk",
            Self::HotNode => "hot-node",
        }
    }

    pub fn hosts(self) -> Vec<String> {
        let (stem, count, digits) = match self {
            Self::SlabLeak => ("c", 64, 2),
            Self::SlowDisk => ("store", 24, 2),
            Self::HotNode => ("n", 2000, 4),
        };
        (1..=count)
            .map(|number| format!("{stem}{number:0digits$}"))
            .collect()
    }

    /// What `host` prints for `script`, so long after the story began; `None` if it is down.
    ///
    /// The script is not run: a file is printed, as `grep -H` would, if the script names it.
    pub fn answer(self, host: &str, script: &str, elapsed_s: f64) -> Option<String> {
        let number = host.trim_start_matches(char::is_alphabetic).parse().ok()?;
        if self == Self::HotNode && (407..=409).contains(&number) {
            return None;
        }
        let node = Node {
            story: self,
            number,
            uptime_s: ((864_000.0 + elapsed_s) * 100.0).round() / 100.0,
        };
        let mut out = Printer::default();
        for (named_by, print) in files::ALL {
            if script.contains(named_by) {
                print(&node, &mut out);
            }
        }
        Some(out.0)
    }
}

struct Node {
    story: Story,
    number: u64,
    uptime_s: f64,
}

impl Node {
    /// From 0 to 1, and fixed for this node and `salt`.
    fn luck(&self, salt: u64) -> f64 {
        fastrand::Rng::with_seed(self.number << 16 | salt).f64()
    }

    /// A gauge that wanders within 5% of `usual`.
    fn about(&self, usual: f64, salt: u64) -> f64 {
        usual * (0.96 + 0.08 * self.luck(salt) + 0.01 * self.phase(salt).cos())
    }

    /// A counter that has risen since boot at the rate that [`Node::about`] gives.
    fn counter(&self, usual_per_s: f64, salt: u64) -> u64 {
        let steady = self.uptime_s * (0.96 + 0.08 * self.luck(salt));
        (usual_per_s * (steady + 0.01 * WANDER_S * self.phase(salt).sin())) as u64
    }

    fn phase(&self, salt: u64) -> f64 {
        self.uptime_s / WANDER_S + 100.0 * self.luck(salt)
    }

    fn leaked_bytes(&self) -> f64 {
        let gibibytes = match (self.story, self.number) {
            (Story::SlabLeak, 7) => 11.0,
            (Story::SlabLeak, 23) => 18.0,
            (Story::SlabLeak, 41) => 7.0,
            _ => 0.0,
        };
        gibibytes * f64::from(1 << 30) * self.uptime_s / 864_000.0
    }

    fn disks(&self) -> u8 {
        if self.story == Story::SlowDisk { 12 } else { 1 }
    }

    fn wait_ms(&self, disk: u8) -> f64 {
        if (self.story, self.number, disk) == (Story::SlowDisk, 17, 7) {
            180.0
        } else {
            5.0 + 2.0 * self.luck(200 + u64::from(disk))
        }
    }

    fn celsius(&self, socket: u64) -> f64 {
        if (self.story, self.number, socket) == (Story::HotNode, 1342, 0) {
            94.0
        } else {
            self.about(66.0, 300 + socket).round()
        }
    }
}

const WANDER_S: f64 = 5.0;

#[derive(Default)]
struct Printer(String);

impl Printer {
    fn file(&mut self, path: &str, text: impl ToString) {
        for line in text.to_string().lines() {
            let _ = writeln!(self.0, "{path}:{line}");
        }
    }
}
