//! An HSM coordinator that is disabled, has no copytool, or starts none of its requests.

use lltop_lustre::hsm::{self, Queue};
use lltop_model::check::{Metric, MetricKind};
use lltop_model::text::or_placeholder;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Evidence, Params, Probe, Unread};
use crate::findings::Findings;

pub const CHECK: Definition =
    Definition::of_nodes("hsm", |role| role.is_mds, &[CONTROL, ACTIONS], judge);

const CONTROL: Probe = Probe::lctl(
    "`lctl get_param` for HSM",
    &["get_param", "mdt.*.hsm_control", "mdt.*.hsm.agents"],
);
/// Apart, since it grows with the queue and may pass the limit on an answer.
const ACTIONS: Probe = Probe::lctl(
    "`lctl get_param` for the HSM queue",
    &["get_param", "mdt.*.hsm.actions"],
)
.when(|evidence| evidence.params(&CONTROL).is_ok())
.again_when(any_stands_still);

static WAITING: Metric = Metric {
    name: "hsm_waiting_requests",
    help: "HSM requests that wait for a copytool",
    kind: MetricKind::Count,
};

fn stands_still(queue: Queue) -> bool {
    queue.waiting > 0 && queue.started == 0
}

fn any_stands_still(evidence: &Evidence) -> bool {
    let params = evidence.params(&ACTIONS).unwrap_or_default();
    params
        .iter()
        .any(|param| stands_still(hsm::parse_actions(param.value)))
}

fn enable_coordinator(mdt: &str, state: &str) -> String {
    let set = format!(
        "lctl set_param mdt.{}.hsm_control",
        or_placeholder(mdt, "MDT")
    );
    let undo = if state == "disabled" {
        state
    } else {
        "shutdown"
    };
    format!(
        "if that is not meant, run `{set}=enabled` on the node, which starts the waiting requests \
         (undo: `{set}={undo}`)"
    )
}

fn judge(evidence: &Evidence, limits: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let params = evidence.params(&CONTROL)?;
    // An empty queue prints nothing, and succeeds.
    let actions = evidence
        .params(&ACTIONS)
        .or_else(|_| evidence.text(&ACTIONS).map(|_| Params::default()));
    let later = evidence.later_params(&ACTIONS);
    for control in params.with_key("hsm_control") {
        let mdt = control.device;
        let queue_in = |params: &Params| {
            hsm::parse_actions(
                params
                    .get(&format!("mdt.{mdt}.hsm.actions"))
                    .unwrap_or_default(),
            )
        };
        let agents = hsm::count_agents(
            params
                .get(&format!("mdt.{mdt}.hsm.agents"))
                .unwrap_or_default(),
        );
        let queue = actions.as_ref().map(queue_in);
        let waiting = queue.map_or(0, |queue| queue.waiting);
        // Stopped is how an MDT without HSM looks.
        if control.value == "stopped" && agents == 0 && waiting == 0 {
            continue;
        }
        if queue.is_ok() {
            findings.measure(&WAITING, &[("target", mdt)], waiting as f64);
        }
        let enable = enable_coordinator(mdt, control.value);
        let (finding, advice) = match queue {
            _ if control.value != "enabled" => (
                findings.warning(format!("its HSM coordinator is {}", control.value)),
                enable.as_str(),
            ),
            Err(unread) => {
                findings.unknown(unread).about(mdt);
                continue;
            }
            Ok(_) if waiting > 0 && agents == 0 => (
                findings.critical("HSM requests wait, and no copytool is registered"),
                "start the copytools: reading a released file hangs until one runs",
            ),
            Ok(queue)
                if stands_still(queue)
                    && later
                        .as_ref()
                        .is_none_or(|later| stands_still(queue_in(later))) =>
            {
                (
                    findings.warning("HSM is stalled: requests wait, and none is started"),
                    "check that a copytool serves their archive id, and that hsm.max_requests is not 0",
                )
            }
            Ok(_) if waiting >= limits.hsm_waiting.max(1) => (
                findings.warning("HSM has a backlog"),
                "add copytools, or raise hsm.max_requests",
            ),
            Ok(_) => continue,
        };
        let detail = if waiting > 0 {
            format!("{waiting} waiting")
        } else {
            String::new()
        };
        finding.about(mdt).detail(detail).advise(advice);
    }
    Ok(())
}
