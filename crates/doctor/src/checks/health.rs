//! The node's own devices, by `health_check`. It says "healthy" on a client whose servers are
//! all down: that is for `imports` to find.

use lltop_lustre::health;
use lltop_lustre::name::TargetName;
use lltop_model::entity::Entity;
use lltop_model::observation::{DoctorAdvice, HealthEvidence, ObservationKind};

use super::definition::Check;
use crate::findings::Findings;
use crate::probes::{NodeData, Probe, ProbeError};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check::of_nodes(ObservationKind::Health, |_| true, &[HEALTH], evaluate);

const HEALTH: Probe = Probe::lctl(
    "`lctl get_param` for the health",
    &["get_param", "health_check"],
);

fn evaluate(data: &NodeData, _: &Thresholds, findings: &mut Findings) -> Result<(), ProbeError> {
    data.params(&HEALTH)?;
    // Some builds print it twice, the verdict and the devices apart, so both are read.
    let text = data
        .result(&HEALTH)
        .map_or("", |result| &result.stdout)
        .replace("health_check=", "");
    let health = health::parse(&text);
    if health.lbug {
        findings
            .critical(HealthEvidence::Lbug)
            .advise(DoctorAdvice::RebootOrFailOver);
    }
    for device in &health.unhealthy_devices {
        findings
            .critical(HealthEvidence::DeviceUnhealthy)
            .about(match TargetName::parse(device) {
                Some(_) => Entity::target(device),
                None => Entity::Device((*device).into()),
            })
            .advise(DoctorAdvice::ReadHostLog);
    }
    if health.lbug || !health.unhealthy_devices.is_empty() {
        return Ok(());
    }
    if health.says_unhealthy {
        findings
            .critical(HealthEvidence::HostUnhealthy)
            .advise(DoctorAdvice::ReadHostLog);
    } else if !health.says_healthy {
        return Err(ProbeError::unreadable(HEALTH.name));
    }
    Ok(())
}
