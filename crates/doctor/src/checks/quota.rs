//! Quotas near or past their limit: everyone's on the quota master, the login's own on a client.

use lltop_lustre::quota::{self, Allowance, Grace};
use lltop_model::check::Status;
use lltop_model::units::bytes;

use super::Definition;
use super::hang::MOUNT_NAMES;
use crate::Thresholds;
use crate::evidence::{DATE, DEVICE_LIST, Evidence, IDENTITY, Probe, Unread};
use crate::file_system::DF;
use crate::findings::Findings;

pub const CHECK: Definition = Definition {
    file_system_probes: &[MOUNT_NAMES, OWN],
    judge_client: Some(judge_own),
    ..Definition::of_nodes(
        "quota",
        |role| role.is_mds || role.is_client(),
        &[IDENTITY, DEVICE_LIST, GRANTS, DATE],
        judge_grants,
    )
};

const GRANTS: Probe = Probe::lctl(
    "`lctl get_param` for the quotas",
    &["get_param", "qmt.*.*.glb-*"],
)
.when(|evidence| evidence.role.is_mds || !evidence.role.is_client());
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
.when(|evidence| evidence.hung(&DF).is_none() && evidence.text(&MOUNT_NAMES).is_ok());

fn judge_grants(
    evidence: &Evidence,
    limits: &Thresholds,
    findings: &mut Findings,
) -> Result<(), Unread> {
    // Only the MDS of a file system's first MDT is its quota master.
    let may_be_master = evidence
        .devices()
        .map_or(evidence.role.is_mds, |devices| devices.contains(" qmt "));
    let must_answer = may_be_master
        || (evidence.insists && evidence.role.is_server() && !evidence.role.is_client());
    let params = match evidence.params(&GRANTS) {
        Err(_) if !must_answer => {
            findings.applies = false;
            return Ok(());
        }
        params => params?,
    };
    for param in params.iter() {
        let names = param
            .key
            .split_once(".glb-")
            .and_then(|(pool, kind)| Some((pool.split_once('-')?, kind)));
        let Some(((resource, pool), kind)) = names else {
            continue;
        };
        let fs = param
            .device
            .rsplit_once('-')
            .map_or(param.device, |(fs, _)| fs);
        let place = if pool == "0x0" {
            fs.to_owned()
        } else {
            format!("{fs}.{pool}")
        };
        for (id, mut allowance) in quota::parse_grants(param.value) {
            if let Grace::EndsAt(end) = allowance.grace
                && evidence.now(u64::MAX).is_some_and(|now| now >= end)
            {
                allowance.grace = Grace::Expired;
            }
            let owner = owner(kind, id, &place);
            judge_allowance(
                &owner,
                "granted",
                resource == "dt",
                allowance,
                limits,
                findings,
            );
        }
    }
    Ok(())
}

fn judge_own(
    evidence: &Evidence,
    limits: &Thresholds,
    findings: &mut Findings,
) -> Result<(), Unread> {
    if let Some(unread) = evidence.hung(&DF).or(evidence.hung(&OWN)) {
        return Err(unread.clone());
    }
    evidence.text(&MOUNT_NAMES)?;
    let reports = quota::parse_reports(evidence.answer(&OWN).map_or("", |answer| &answer.stdout));
    if reports.is_empty() {
        evidence.text(&OWN)?;
        return Err(Unread::garbled(&OWN));
    }
    for report in reports {
        let owner = owner(&report.kind, report.id, &report.mount);
        if report.incomplete {
            let unread = Unread::new(
                "a target did not report its use",
                "find it with --check imports",
            );
            findings.unknown(&unread).about(&owner);
        }
        judge_allowance(&owner, "in use", true, report.kibibytes, limits, findings);
        judge_allowance(&owner, "in use", false, report.files, limits, findings);
    }
    Ok(())
}

fn owner(kind: &str, id: u64, place: &str) -> String {
    let kind = match kind {
        "usr" => "user",
        "grp" => "group",
        "prj" => "project",
        other => other,
    };
    format!("{kind} {id} on {place}")
}

fn judge_allowance(
    owner: &str,
    verb: &str,
    is_space: bool,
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
    let (status, relation, limit) = if hard > 0 && used >= hard {
        (Status::Critical, "at its hard limit", hard)
    } else if soft > 0 && used > soft && grace == Grace::Expired {
        (
            Status::Critical,
            "out of grace and past its soft limit",
            soft,
        )
    } else if soft > 0 && used > soft {
        (Status::Warning, "past its soft limit", soft)
    } else if is_near(soft) {
        (Status::Warning, "near its soft limit", soft)
    } else if is_near(hard) {
        (Status::Warning, "near its hard limit", hard)
    } else {
        return;
    };
    let show = |amount: u64| {
        if is_space {
            bytes(amount as f64 * 1024.0)
        } else {
            format!("{amount} files")
        }
    };
    findings
        .add(
            status,
            format!(
                "is {relation} of {}, with {} {verb}",
                show(limit),
                show(used)
            ),
        )
        .about(owner)
        .advise("have the owner delete data, or raise the limit with `lfs setquota`");
}
