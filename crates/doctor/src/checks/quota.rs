//! Quotas near or past their limit: everyone's on the quota master, the login's own on a client.

use lltop_lustre::quota::{self, Allowance, Grace};
use lltop_model::entity::Entity;
use lltop_model::observation::{
    DoctorAdvice, ObservationKind, ProbeFailure, QuotaState, QuotaUnit, Severity, SpaceEvidence,
};

use super::definition::Check;
use super::hang::MOUNT_NAMES;
use crate::file_system::DF;
use crate::findings::Findings;
use crate::probes::{DATE, DEVICE_LIST, IDENTITY, NodeData, Probe, ProbeError};
use crate::thresholds::Thresholds;

/// The probes and the logic of this check.
pub const CHECK: Check = Check {
    file_system_probes: &[MOUNT_NAMES, OWN],
    evaluate_client: Some(evaluate_own),
    ..Check::of_nodes(
        ObservationKind::Quota,
        |role| role.is_mds || role.is_client(),
        &[IDENTITY, DEVICE_LIST, GRANTS, DATE],
        evaluate_grants,
    )
};

const GRANTS: Probe = Probe::lctl(
    "`lctl get_param` for the quotas",
    &["get_param", "qmt.*.*.glb-*"],
)
.when(|data| data.role.is_mds || !data.role.is_client());
const OWN: Probe = Probe::new(
    "`lfs quota`",
    "sh",
    &[
        "-c",
        "lfs getname | while read -r name path; do \
         lfs quota -g \"$(id -gn)\" \"$path\"; lfs quota -u \"$(id -un)\" \"$path\"; done",
    ],
)
.running("lfs quota")
.when(|data| data.hung(&DF).is_none() && data.text(&MOUNT_NAMES).is_ok());

fn evaluate_grants(
    data: &NodeData,
    limits: &Thresholds,
    findings: &mut Findings,
) -> Result<(), ProbeError> {
    // Only the MDS of a file system's first MDT is its quota master.
    let may_be_master = data
        .devices()
        .map_or(data.role.is_mds, |devices| devices.contains(" qmt "));
    let is_required =
        may_be_master || (data.is_requested && data.role.is_server() && !data.role.is_client());
    let params = match data.params(&GRANTS) {
        Err(_) if !is_required => {
            findings.applies = false;
            return Ok(());
        }
        params => params?,
    };
    for param in params.iter() {
        let Some((scope, kind)) = param.key.split_once(".glb-") else {
            continue;
        };
        let fs = param
            .device
            .rsplit_once('-')
            .map_or(param.device, |(fs, _)| fs);
        let Some((unit, place)) = parse_scope(fs, scope) else {
            findings.unknown(&ProbeError::unreadable(GRANTS.name));
            continue;
        };
        if !quota::has_whole_grants(param.value) {
            findings.unknown(&ProbeError::unreadable(GRANTS.name));
        }
        for (id, mut allowance) in quota::parse_grants(param.value) {
            if let Grace::EndsAt(end) = allowance.grace
                && data.now(u64::MAX).is_some_and(|now| now >= end)
            {
                allowance.grace = Grace::Expired;
            }
            let account = Account::new(kind, id, &place, true);
            evaluate_allowance(&account, unit, allowance, limits, findings);
        }
    }
    Ok(())
}

/// The unit and the place of the limits in `dt-POOL`, `md-POOL`, `lqa-dt-NAME` or `lqa-md-NAME`.
fn parse_scope(fs: &str, scope: &str) -> Option<(QuotaUnit, String)> {
    let aggregate = scope.strip_prefix("lqa-");
    let (resource, name) = aggregate.unwrap_or(scope).split_once('-')?;
    let unit = match resource {
        "dt" => QuotaUnit::Kibibytes,
        "md" => QuotaUnit::Files,
        _ => return None,
    };
    let place = match (aggregate, name) {
        (Some(_), _) => format!("{fs}, aggregate {name}"),
        (None, "0x0") => fs.to_owned(),
        (None, pool) => format!("{fs}.{pool}"),
    };
    Some((unit, place))
}

fn evaluate_own(
    data: &NodeData,
    limits: &Thresholds,
    findings: &mut Findings,
) -> Result<(), ProbeError> {
    if let Some(error) = data.hung(&DF).or(data.hung(&OWN)) {
        return Err(error.clone());
    }
    data.text(&MOUNT_NAMES)?;
    let reports = quota::parse_reports(data.result(&OWN).map_or("", |result| &result.stdout));
    if reports.is_empty() {
        data.text(&OWN)?;
        return Err(ProbeError::unreadable(OWN.name));
    }
    for report in reports {
        let account = Account::new(&report.kind, report.id, &report.mount, false);
        if report.incomplete {
            let error = ProbeError::new(ProbeFailure::QuotaIncomplete, DoctorAdvice::CheckImports);
            findings.unknown(&error).about(account.quota.clone());
        }
        evaluate_allowance(
            &account,
            QuotaUnit::Kibibytes,
            report.kibibytes,
            limits,
            findings,
        );
        evaluate_allowance(&account, QuotaUnit::Files, report.files, limits, findings);
    }
    Ok(())
}

/// Whose quota is checked, and how its use was read.
struct Account {
    quota: Entity,
    user: Option<Entity>,
    /// The use is what the quota master has granted.
    is_granted: bool,
}

impl Account {
    fn new(kind: &str, id: u64, place: &str, is_granted: bool) -> Self {
        let kind = match kind {
            "usr" => "user",
            "grp" => "group",
            "prj" => "project",
            other => other,
        };
        Self {
            quota: Entity::Quota(format!("{kind} {id} on {place}").into()),
            user: (kind == "user").then(|| Entity::User(id.to_string().into())),
            is_granted,
        }
    }
}

fn evaluate_allowance(
    account: &Account,
    unit: QuotaUnit,
    allowance: Allowance,
    limits: &Thresholds,
    findings: &mut Findings,
) {
    let Allowance {
        used,
        soft,
        hard,
        grace,
    } = allowance;
    let is_near = |limit: u64| {
        limit > 0 && used as f64 * 100.0 >= limit as f64 * limits.quota_warning_percent
    };
    let (severity, state, limit) = if hard > 0 && used >= hard {
        (Severity::Critical, QuotaState::AtHardLimit, hard)
    } else if soft > 0 && used > soft && grace == Grace::Expired {
        (Severity::Critical, QuotaState::GraceExpired, soft)
    } else if soft > 0 && used > soft {
        (Severity::Warning, QuotaState::OverSoftLimit, soft)
    } else if is_near(soft) {
        (Severity::Warning, QuotaState::NearSoftLimit, soft)
    } else if is_near(hard) {
        (Severity::Warning, QuotaState::NearHardLimit, hard)
    } else {
        return;
    };
    let evidence = SpaceEvidence::QuotaUsed {
        state,
        unit,
        limit,
        used,
        is_granted: account.is_granted,
    };
    findings
        .add(severity, evidence)
        .about(account.quota.clone())
        .affects(account.user.clone())
        .advise(DoctorAdvice::ReduceQuotaUse);
}
