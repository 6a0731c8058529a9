//! A run of the doctor on the simulated sick cluster, within this process.

use std::sync::Arc;
use std::time::Duration;

use lltop_doctor::{Node, Plan, Thresholds};
use lltop_model::check::Checkup;
use lltop_sim::sick::{Outcome, SickCluster};
use lltop_transport::{Connector, Responder, Response};

/// `edit` gets each script with what it printed, and may change the latter.
pub fn run(edit: impl Fn(&str, &mut Vec<u8>) + Send + Sync + 'static) -> Checkup {
    let nodes = ["mds1", "oss2", "n05", "n31"].map(|name| Node {
        name: name.into(),
        host: name.into(),
    });
    let plan = Plan {
        only: Vec::new(),
        thresholds: Thresholds::default(),
        timeout: Duration::from_secs(10),
        deadline: Duration::from_secs(600),
        wait: Duration::from_secs(2),
    };
    let connector = Connector::in_process(Arc::new(Edited(SickCluster::starting_now(), edit)));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build();
    let run = lltop_doctor::run(&connector, &nodes, &plan, || ());
    runtime.unwrap().block_on(run)
}

struct Edited<F>(SickCluster, F);

impl<F: Fn(&str, &mut Vec<u8>) + Send + Sync> Responder for Edited<F> {
    fn respond(&self, host: &str, script: &str) -> Response {
        match self.0.run(host, script) {
            Outcome::Ended { stdout, status } => {
                let mut stdout = stdout.into_bytes();
                self.1(script, &mut stdout);
                Response::Answer {
                    stdout,
                    stderr: String::new(),
                    status,
                    delay: Duration::ZERO,
                }
            }
            Outcome::Unreachable(words) => Response::Dead(words),
        }
    }
}
