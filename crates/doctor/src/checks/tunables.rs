//! A client's tunables: those that contradict each other, and those that differ between nodes.

use std::collections::{BTreeMap, BTreeSet};

use lltop_model::units::MIB;

use super::Definition;
use crate::Thresholds;
use crate::evidence::{Evidence, Param, Params, Probe, Role, Unread};
use crate::findings::Findings;
use crate::remedy::{self, Undo};

pub const CHECK: Definition =
    Definition::of_nodes("tunables", Role::is_client, &[TUNABLES, PAGE_SIZE], judge);

const TUNABLES: Probe = Probe::lctl(
    "`lctl get_param` for the tunables",
    &[
        "get_param",
        "osc.*.max_rpcs_in_flight",
        "osc.*.max_dirty_mb",
        "osc.*.max_pages_per_rpc",
        "osc.*.checksums",
        "mdc.*.max_rpcs_in_flight",
        "mdc.*.max_mod_rpcs_in_flight",
        "llite.*.statahead_max",
        "llite.*.max_read_ahead_mb",
        "llite.*.max_read_ahead_per_file_mb",
        "llite.*.max_read_ahead_whole_mb",
    ],
);
const PAGE_SIZE: Probe = Probe::new("`getconf PAGESIZE`", "getconf", &["PAGESIZE"]);

/// Each pair is a tunable, and the one of its device that it may not pass.
const CAPPED: [(&str, &str); 2] = [
    ("max_read_ahead_per_file_mb", "max_read_ahead_mb"),
    ("max_read_ahead_whole_mb", "max_read_ahead_per_file_mb"),
];

fn judge(evidence: &Evidence, _: &Thresholds, findings: &mut Findings) -> Result<(), Unread> {
    let params = evidence.params(&TUNABLES)?;
    let page_size = evidence
        .text(&PAGE_SIZE)
        .and_then(|text| text.trim().parse().map_err(|_| Unread::garbled(&PAGE_SIZE)));
    let page_size = findings.optional("max_dirty_mb", page_size);

    // A file system has hundreds of devices with the same values.
    let mut values: BTreeMap<_, BTreeSet<&str>> = BTreeMap::new();
    let mut contradictions: BTreeMap<_, (f64, Vec<Param>)> = BTreeMap::new();
    for param in params.iter().filter(|param| !param.is_of_server()) {
        let Some(fs) = param.fs() else { continue };
        let name = format!("{}.*.{}", param.kind, param.key);
        if let Some((message, better)) = contradiction(&params, param, page_size) {
            let alike = contradictions.entry((name.clone(), fs, message));
            alike.or_insert((better, Vec::new())).1.push(param);
        }
        values.entry((name, fs)).or_default().insert(param.value);
    }
    for ((name, fs, message), (better, wrong)) in contradictions {
        // The others are above a cap, which Lustre checks when they are set.
        let undo = match name.ends_with("max_dirty_mb") {
            true => Undo::OldValue,
            false => Undo::Impossible,
        };
        findings
            .warning(format!("{message}, for {fs}"))
            .about(name)
            .advise(remedy::set_param(&params, &wrong, better, undo));
    }
    for ((name, fs), values) in values {
        if values.contains("0") && (name.ends_with("checksums") || name.ends_with("statahead_max"))
        {
            findings
                .note(format!("is 0, which turns it off, for {fs}"))
                .about(&name);
        }
        findings.setting(&name, Some(fs), Vec::from_iter(values).join(" and "));
    }
    Ok(())
}

/// The message, and the value that mends it.
fn contradiction(params: &Params, param: Param, page_size: Option<f64>) -> Option<(String, f64)> {
    let sibling = |key: &str| {
        params
            .get(&format!("{}.{}.{key}", param.kind, param.device))?
            .parse::<f64>()
            .ok()
    };
    let value = sibling(param.key)?;
    match param.key {
        "max_dirty_mb" => {
            let (rpcs, rpc_mib) = (
                sibling("max_rpcs_in_flight")?,
                sibling("max_pages_per_rpc")? * page_size? / MIB,
            );
            let needed = (rpcs * rpc_mib).ceil();
            // Lustre takes nothing from 2048 up.
            (value < needed.min(2000.0)).then(|| {
                (
                    format!("is {value}, too little for {rpcs} RPCs in flight of {rpc_mib} MiB each, so writes starve"),
                    needed.min(2000.0),
                )
            })
        }
        "max_mod_rpcs_in_flight" => {
            let rpcs = sibling("max_rpcs_in_flight").filter(|&rpcs| value >= rpcs && rpcs > 1.0)?;
            Some((
                format!("is {value}, and must be below max_rpcs_in_flight, which is {rpcs}"),
                rpcs - 1.0,
            ))
        }
        key => {
            let (_, cap_key) = CAPPED.iter().find(|(capped, _)| *capped == key)?;
            // A cap of 0 turns read-ahead off on purpose.
            let cap = sibling(cap_key).filter(|&cap| value > cap && cap > 0.0)?;
            Some((format!("is {value}, above {cap_key}, which is {cap}"), cap))
        }
    }
}
