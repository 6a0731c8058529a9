//! A run of the doctor on a simulated cluster with many faults, within this process.

use std::sync::Arc;
use std::time::Duration;

use lltop_doctor::{Node, Plan, Thresholds};
use lltop_engine::demo::Simulation;
use lltop_model::check::CheckReport;
use lltop_sim::Scenario;
use lltop_transport::{Connector, Responder, Response};

/// `edit` gets each script with what it printed, and may change the latter.
pub fn run(edit: impl Fn(&str, &mut Vec<u8>) + Send + Sync + 'static) -> CheckReport {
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
    let connector = Connector::in_process(Arc::new(Edited(
        Simulation::start(Scenario::ManyFaults, 1),
        edit,
    )));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build();
    let run = lltop_doctor::run(&connector, &nodes, &plan, || ());
    runtime.unwrap().block_on(run)
}

struct Edited<F>(Arc<Simulation>, F);

impl<F: Fn(&str, &mut Vec<u8>) + Send + Sync> Responder for Edited<F> {
    fn respond(&self, host: &str, script: &str) -> Response {
        let mut response = self.0.respond(host, script);
        if let Response::Output { stdout, .. } = &mut response {
            self.1(script, stdout);
        }
        response
    }
}
