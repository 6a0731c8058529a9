//! Commands for the reader to run. They get pasted into a root shell, so a name goes into one
//! only if it cannot mean anything there.

use lltop_model::names::{Names, node_name};
use lltop_model::query::Key;
use lltop_model::target::Kind;

use super::blame::Blame;
use super::words;

/// Requests a second for each matching id and CPU partition: slow, but never stalled.
const THROTTLED_RATE: u32 = 100;

pub(super) fn harmless(name: &str) -> Option<&str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "._:@-".contains(c);
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    (starts_well && name.chars().all(plain)).then_some(name)
}

/// A name for a command, or the word that the reader must replace.
pub(super) fn or_placeholder<'a>(name: &'a str, placeholder: &'a str) -> &'a str {
    harmless(name).unwrap_or(placeholder)
}

/// How to learn more about the culprit.
pub(super) fn look(blame: &Blame, names: &Names) -> String {
    let who = &blame.who;
    let is_number = |job: &&str| job.bytes().all(|byte| byte.is_ascii_digit());
    let host = who
        .client
        .as_deref()
        .map(|client| words::host(client, names))
        .and_then(harmless);
    let uid = who.user.as_deref().and_then(harmless);
    match (who.job.as_deref().filter(is_number), uid, host) {
        (Some(job), ..) => format!("See it with `scontrol show job {job}`."),
        (None, Some(uid), Some(host)) => format!("See it with `ps -fu {uid}` on {host}."),
        (None, Some(uid), None) => format!("See that user's jobs with `squeue -u {uid}`."),
        (None, None, Some(nid)) if nid.contains('@') => format!("See what runs on {nid}."),
        (None, None, Some(host)) => {
            format!("See what runs there with `squeue -w {}`.", node_name(host))
        }
        (None, None, None) => "See its nodes with `--by client,target`.".to_owned(),
    }
}

/// [`look`], then a rule of the token bucket filter that slows the culprit, and its undo.
pub(super) fn look_and_throttle(blame: &Blame, names: &Names, kind: Kind) -> String {
    let look = look(blame, names);
    let Some((field, value)) = selector(blame) else {
        return look;
    };
    let (servers, service) = match kind {
        Kind::Mdt => ("the MDS", "mds.MDS.mdt"),
        Kind::Ost => ("each OSS", "ost.OSS.ost_io"),
    };
    let whom = if field == "uid" {
        "all that user's requests"
    } else {
        "it"
    };
    format!(
        "{look} To slow {whom}, on {servers} (if its policy is fifo): \
         `lctl set_param {service}.nrs_policies='tbf {field}' \
         {service}.nrs_tbf_rule='start lltop {field}={{{value}}} rate={THROTTLED_RATE}'`. \
         Undo: `lctl set_param {service}.nrs_tbf_rule='stop lltop' {service}.nrs_policies=fifo`."
    )
}

/// The narrowest field and value that match the culprit's requests.
fn selector(blame: &Blame) -> Option<(&'static str, String)> {
    let who = &blame.who;
    let by_id = || {
        let first = blame.ids.first()?;
        if blame.ids.len() == 1 {
            return harmless(first).map(str::to_owned);
        }
        // With its separator, so that `42:*` spares job 421.
        let prefix = first.get(..who.job.as_ref()?.len() + 1)?;
        let fits = prefix.starts_with(who.job.as_deref()?)
            && !prefix.ends_with(|c: char| c.is_ascii_alphanumeric())
            && blame.ids.iter().all(|id| id.starts_with(prefix));
        Some(format!("{}*", harmless(prefix).filter(|_| fits)?))
    };
    let nid = who
        .client
        .as_deref()
        .filter(|client| client.contains('@'))
        .and_then(harmless);
    let by_nid = nid.map(|nid| ("nid", nid.to_owned()));
    let uid = who
        .user
        .as_deref()
        .filter(|&uid| uid != "0")
        .and_then(harmless);
    let by_uid = uid.map(|uid| ("uid", uid.to_owned()));
    match blame.key {
        Key::User => by_uid,
        _ => by_id().map(|id| ("jobid", id)).or(by_nid).or(by_uid),
    }
}
