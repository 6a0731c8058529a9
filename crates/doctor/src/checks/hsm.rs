//! An HSM coordinator that is disabled, has no copytool, or starts none of its requests.

use lltop_lustre::hsm::{self, Queue};
use lltop_model::check::{CheckMetric, MetricKind};
use lltop_model::entity::Entity;
use lltop_model::observation::{DoctorAdvice, DoctorDetail, HealthEvidence, ObservationKind};
use lltop_model::target::Target;

use super::definition::Check;
use crate::findings::Findings;
use crate::probes::{NodeData, Params, Probe, ProbeError};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_nodes(
    ObservationKind::Hsm,
    |role| role.is_mds,
    &[CONTROL, ACTIONS],
    evaluate,
);

const CONTROL: Probe = Probe::lctl(
    "`lctl get_param` for HSM",
    &["get_param", "mdt.*.hsm_control", "mdt.*.hsm.agents"],
);
/// A separate probe, because it grows with the queue and may exceed the output limit.
const ACTIONS: Probe = Probe::lctl(
    "`lctl get_param` for the HSM queue",
    &["get_param", "mdt.*.hsm.actions"],
)
.when(|data| data.params(&CONTROL).is_ok())
.again_when(any_is_stalled);

static WAITING: CheckMetric = CheckMetric {
    name: "hsm_waiting_requests",
    help: "HSM requests that wait for a copytool",
    kind: MetricKind::Count,
};

fn is_stalled(queue: Queue) -> bool {
    queue.waiting > 0 && queue.started == 0
}

fn any_is_stalled(data: &NodeData) -> bool {
    let params = data.params(&ACTIONS).unwrap_or_default();
    params
        .iter()
        .any(|param| is_stalled(hsm::parse_actions(param.value)))
}

fn evaluate(
    data: &NodeData,
    limits: &Thresholds,
    findings: &mut Findings,
) -> Result<(), ProbeError> {
    let params = data.params(&CONTROL)?;
    // An empty queue prints nothing, and succeeds.
    let actions = data
        .params(&ACTIONS)
        .or_else(|_| data.text(&ACTIONS).map(|_| Params::default()));
    let later = data.later_params(&ACTIONS);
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

        let (finding, advice) = match queue {
            _ if control.value != "enabled" => (
                findings.warning(HealthEvidence::HsmNotEnabled {
                    state: control.value.to_owned(),
                }),
                DoctorAdvice::EnableHsm {
                    target: Target::new(mdt),
                    is_disabled: control.value == "disabled",
                },
            ),
            Err(error) => {
                findings.unknown(error).about(Entity::target(mdt));
                continue;
            }
            Ok(_) if waiting > 0 && agents == 0 => (
                findings.critical(HealthEvidence::HsmNoCopytool),
                DoctorAdvice::StartCopytools,
            ),
            Ok(queue)
                if is_stalled(queue)
                    && later
                        .as_ref()
                        .is_none_or(|later| is_stalled(queue_in(later))) =>
            {
                (
                    findings.warning(HealthEvidence::HsmStalled),
                    DoctorAdvice::CheckArchiveId,
                )
            }
            Ok(_) if waiting >= limits.hsm_waiting.max(1) => (
                findings.warning(HealthEvidence::HsmBacklog),
                DoctorAdvice::AddCopytools,
            ),
            Ok(_) => continue,
        };
        let detail = (waiting > 0).then_some(DoctorDetail::HsmQueue { waiting });
        finding
            .about(Entity::target(mdt))
            .detail(detail)
            .advise(advice);
    }
    Ok(())
}
