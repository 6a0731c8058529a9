//! What lltop holds, here and on the servers.

use std::time::Duration;

use lltop_testkit::process;

/// In a shorter run, memory is still finding its level.
const LONG_RUN: Duration = Duration::from_secs(900);

/// A scrape, a new file of the recording or a helper thread may be under way.
const SLACK: usize = 2;

/// What 5 targets, 12 clients, 12 users and the jobs with series can have between them.
const MOST_SERIES: usize = 3000;

#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    memory_kib: usize,
    descriptors: usize,
    threads: usize,
    /// Zombies too.
    children: usize,
    /// On the servers, and any that lltop has lost.
    other_processes: usize,
    series: usize,
}

type Figure = fn(&Sample) -> usize;

const MEMORY: Figure = |it| it.memory_kib;
const SERIES: Figure = |it| it.series;
const COUNTS: [(&str, Figure); 4] = [
    ("descriptors", |it| it.descriptors),
    ("threads", |it| it.threads),
    ("children", |it| it.children),
    ("other processes", |it| it.other_processes),
];

#[derive(Default)]
pub struct Footprint {
    samples: Vec<Sample>,
    /// The highest counts before any fault.
    usual: Option<[usize; 4]>,
}

/// Makes what loses its parent a child of this process, where [`others`] finds it.
pub fn adopt_orphans() {
    nix::sys::prctl::set_child_subreaper(true).expect("Linux");
}

/// All that this process has started, and all that those have, as long as they run.
pub fn others() -> Vec<u32> {
    let is_running = |&pid: &u32| process::is_running(pid);
    let family = process::family(std::process::id());
    family.into_iter().skip(1).filter(is_running).collect()
}

impl Footprint {
    pub fn measure(&mut self, lltop: u32, series: usize) {
        let number = |field| process::status(lltop, field)?.parse().ok();
        let own = process::family(lltop);
        self.samples.push(Sample {
            memory_kib: number("VmRSS").unwrap_or(0),
            descriptors: process::descriptors(lltop),
            threads: number("Threads").unwrap_or(0),
            children: own.len() - 1,
            other_processes: others().iter().filter(|pid| !own.contains(pid)).count(),
            series,
        });
    }

    pub fn newest(&self) -> Sample {
        self.samples.last().copied().unwrap_or_default()
    }

    /// Later calls change nothing.
    pub fn take_first_as_usual(&mut self) {
        let most = |(_, count): (_, Figure)| self.samples.iter().map(count).max().unwrap_or(0);
        self.usual.get_or_insert_with(|| COUNTS.map(most));
    }

    pub fn is_as_usual(&self) -> bool {
        let mut pairs = COUNTS.into_iter().zip(self.usual.unwrap_or_default());
        pairs.all(|((_, count), usual)| count(&self.newest()) <= usual + SLACK)
    }

    pub fn judge(&self, length: Duration) {
        let thirds = self.samples.chunks(self.samples.len().div_ceil(3));
        let median_and_most = |figure: Figure| {
            Vec::from_iter(thirds.clone().map(|third| {
                let mut values = Vec::from_iter(third.iter().map(figure));
                values.sort_unstable();
                (values[values.len() / 2], values[values.len() - 1])
            }))
        };
        println!("(median, most) in each third of the run:");
        for (name, figure) in [("KiB", MEMORY), ("series", SERIES)]
            .into_iter()
            .chain(COUNTS)
        {
            println!("  {name}: {:?}", median_and_most(figure));
        }
        assert!(self.samples.iter().all(|it| it.series <= MOST_SERIES));
        let memory = median_and_most(MEMORY);
        let (first, last) = (memory[0].1, memory[2].1);
        assert!(
            length < LONG_RUN || last <= first + first / 10,
            "memory grew"
        );
    }
}
