//! The node's own devices, by `health_check`. It says "healthy" on a client whose servers are
//! all down: that is for `imports` to find.

use lltop_lustre::health;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Evidence, Probe, Unread};
use crate::findings::Findings;

pub const CHECK: Definition = Definition::of_nodes("health", |_| true, &[HEALTH], judge);

const HEALTH: Probe = Probe::lctl(
    "`lctl get_param` for the health",
    &["get_param", "health_check"],
);
const READ_THE_LOG: &str =
    "read the node's kernel log for disk errors and stalled threads: `lltop logs --nodes NODE`";

fn judge(evidence: &Evidence, _: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    evidence.params(&HEALTH)?;
    // Some builds print it twice, the verdict and the devices apart, so both are read.
    let text = evidence
        .answer(&HEALTH)
        .map_or("", |answer| &answer.stdout)
        .replace("health_check=", "");
    let health = health::parse(&text);
    if health.lbug {
        findings
            .critical("Lustre has hit an LBUG, and the thread that hit it is stopped for good")
            .advise("save the kernel log, then reboot the node or fail its targets over");
    }
    for device in &health.unhealthy_devices {
        findings
            .critical("reports itself unhealthy")
            .about(*device)
            .advise(READ_THE_LOG);
    }
    if health.lbug || !health.unhealthy_devices.is_empty() {
        return Ok(());
    }
    if health.says_unhealthy {
        findings
            .critical("health_check says NOT HEALTHY")
            .advise(READ_THE_LOG);
    } else if !health.says_healthy {
        return Err(Unread::garbled(&HEALTH));
    }
    Ok(())
}
