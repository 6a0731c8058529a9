//! Simulated servers whose clock the test turns, so that their truth is exact on any machine.

use std::time::Instant;

use lltop_sim::{Cluster, Fault, Scenario, Spec, Traffic};
use lltop_testkit::eventually;
use lltop_testkit::stand_in::StandIn;

pub struct Story {
    pub cluster: Cluster,
    pub now_s: f64,
    stand_in: StandIn,
    events: String,
}

impl Story {
    pub fn new() -> Self {
        let stand_in = StandIn::new(&["--scenario", "metadata-storm", "--clients", "32"]);
        let programs = &stand_in.programs;
        std::fs::rename(programs.file("lctl"), programs.file("lctl.plain"))
            .expect("our own folder");
        programs.add(
            "lctl",
            r#"read -r flags <"$0.flags"; exec "$0.plain" $flags "$@""#,
        );
        let mut spec = Spec::new(Scenario::MetadataStorm, 1);
        spec.size.clients = 32;
        let mut story = Self {
            cluster: Cluster::new(spec),
            now_s: 0.0,
            stand_in,
            events: String::new(),
        };
        story.skip_to(0.0);
        story
    }

    pub fn remote_shell(&self) -> String {
        self.stand_in.remote_shell().display().to_string()
    }

    /// Servers show this moment until the next call.
    pub fn skip_to(&mut self, now_s: f64) {
        self.now_s = now_s;
        let flags = format!("--at {now_s}{}\n", self.events);
        self.stand_in.programs.put("lctl.flags", flags);
    }

    /// Lets time pass at its real pace until `attempt` succeeds.
    #[track_caller]
    pub fn run_until(&mut self, mut attempt: impl FnMut(&Self) -> Result<(), String>) {
        let (from_s, began) = (self.now_s, Instant::now());
        eventually(|| {
            self.skip_to(from_s + began.elapsed().as_secs_f64());
            attempt(self)
        });
    }

    pub fn clear(&mut self, target: usize, at: f64) {
        self.events += &format!(" --clear {target} {at}");
        self.cluster
            .add_fault(Fault::clear(target, at))
            .expect("a valid fault");
    }

    pub fn fail_over(&mut self, target: usize, to: usize, [at, mounted, recovered]: [f64; 3]) {
        self.events += &format!(" --failover {target} {to} {at} {mounted} {recovered}");
        let failover = Fault::failover(target, to, [at, mounted, recovered]);
        self.cluster.add_fault(failover).expect("a valid fault");
    }

    pub fn truth(&self, from_s: f64, to_s: f64, amount: impl Fn(&Traffic) -> u64) -> f64 {
        let traffic = self.cluster.truth(from_s, to_s);
        traffic.iter().map(amount).sum::<u64>() as f64
    }
}
