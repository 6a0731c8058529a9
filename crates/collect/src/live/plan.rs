//! Every command that the load view runs on a server.
//!
//! None holds text from a server, a file or a flag: a target is picked by its number. So the
//! list is closed, and a sudoers rule can name each command whole.

use lltop_lustre::name::{TargetKind, TargetName};
use lltop_model::target::Target;
use lltop_transport::{Reply, Script, script, sudo};

/// Where Lustre's packages put it, for rules that are printed before a server has said.
pub const USUAL_LCTL: &str = "/usr/sbin/lctl";

pub(super) const CLIENTS: &str = "clients";
pub(super) const JOBS: &str = "jobs";
pub(super) const DETAILS: &str = "details";
pub(super) const HEALTH: &str = "health";
pub(super) const HEALTH_AS_ROOT: &str = "health-as-root";
/// Selects the clients' section in the form that older sudoers rules allow.
pub(super) const CLIENTS_WITH_HEALTH: &str = "clients-with-health";

const EXPORTS: [&str; 4] = [
    "mdt.*.exports.*.stats",
    "obdfilter.*.exports.*.stats",
    "mdt.*.exports.*.ldlm_stats",
    "obdfilter.*.exports.*.ldlm_stats",
];
const UUIDS: [&str; 2] = ["mdt.*.exports.*.uuid", "obdfilter.*.exports.*.uuid"];
const QUEUES: [&str; 2] = ["mds.MDS.*.stats", "ost.OSS.*.stats"];
const STATUS: [&str; 8] = [
    "osd-*.*.kbytes*",
    "osd-*.*.files*",
    "mdt.*.recovery_status",
    "obdfilter.*.recovery_status",
    "mdt.*.num_exports",
    "obdfilter.*.num_exports",
    "mdt.*.eviction_count",
    "obdfilter.*.eviction_count",
];
const HEALTH_CHECK: &str = "health_check";
const HEALTH_WRITE: &str = "enable_health_write";
/// A target's own counters carry the time at which its jobs are read.
const JOB_STATS: [&str; 4] = [
    "mdt.*.md_stats",
    "obdfilter.*.stats",
    "mdt.*.job_stats",
    "obdfilter.*.job_stats",
];
/// Where `obdfilter` has `brw_stats`, it is a link to the file of the same target's OSD.
const DISKS: [&str; 2] = ["osd-*.*.brw_stats", "obdfilter.*.brw_stats"];
/// Asked for last, so that an answer without it was cut.
const SENTINEL: &str = "version";

/// Stands for a target's number in a sudoers rule.
const ANY_INDEX: &str = "XXXX";

/// One run of `lctl get_param`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Call(Vec<String>);

impl Call {
    fn ending_in_sentinel(groups: &[&[&str]]) -> Self {
        Self(
            groups
                .concat()
                .into_iter()
                .chain([SENTINEL])
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn status() -> Self {
        Self::ending_in_sentinel(&[&QUEUES, &STATUS])
    }

    /// The part of the status that needs no root.
    pub fn public_status() -> Self {
        Self::ending_in_sentinel(&[&STATUS, &[HEALTH_WRITE]])
    }

    pub fn health() -> Self {
        Self(vec![HEALTH_WRITE.to_owned(), HEALTH_CHECK.to_owned()])
    }

    /// The form of this call that older sudoers rules allow.
    pub fn with_health(mut self) -> Self {
        let before_sentinel = self.0.len().saturating_sub(1);
        self.0.insert(before_sentinel, HEALTH_CHECK.to_owned());
        self
    }

    /// The uuids tell servers from clients, and seldom change.
    pub fn clients(with_uuids: bool) -> Self {
        let uuids: &[&str] = if with_uuids { &UUIDS } else { &[] };
        Self::ending_in_sentinel(&[&EXPORTS, uuids, &QUEUES, &STATUS])
    }

    pub fn jobs() -> Self {
        Self::ending_in_sentinel(&[&JOB_STATS])
    }

    pub fn details() -> Self {
        Self(DISKS.map(str::to_owned).into())
    }

    fn one_target(kind: TargetKind, index: &str, with_uuids: bool) -> Self {
        let target = match kind {
            TargetKind::Mdt => format!("mdt.*-MDT{index}"),
            TargetKind::Ost => format!("obdfilter.*-OST{index}"),
        };
        let files = ["stats", "ldlm_stats"]
            .into_iter()
            .chain(with_uuids.then_some("uuid"));
        Self(
            files
                .map(|file| format!("{target}.exports.*.{file}"))
                .collect(),
        )
    }

    /// The exports of [`Call::clients`], for an `lctl` whose cost is the square of a pattern's matches.
    pub fn target_by_target(targets: &[Target], with_uuids: bool) -> Vec<Self> {
        let mut picks: Vec<_> = targets
            .iter()
            .filter_map(|target| TargetName::parse(target.name()))
            .map(|name| (name.kind, name.index))
            .collect();
        picks.sort_unstable();
        picks.dedup();
        let calls = picks
            .iter()
            .map(|(kind, index)| Self::one_target(*kind, &format!("{index:04x}"), with_uuids));
        calls.collect()
    }

    fn arguments(&self) -> Vec<&str> {
        ["get_param"]
            .into_iter()
            .chain(self.0.iter().map(String::as_str))
            .collect()
    }

    /// The rule that allows this call on the server whose sudo gave `refusal`.
    pub fn rule_for(&self, refusal: &Reply) -> String {
        let attempt = refusal.sudo_attempt.as_ref();
        let (user, lctl) = attempt.map_or(("lltop", USUAL_LCTL), |it| (&it.user, &it.path));
        sudo::sudoers_line(user, lctl, &self.arguments())
    }

    pub fn command(&self) -> String {
        script::as_root("lctl", &self.arguments())
    }

    pub fn unprivileged(&self) -> String {
        script::command("lctl", &self.arguments())
    }
}

/// One script that fails if any call does. `lctl` exits with an errno after a good read too.
pub(super) fn script(calls: &[Call], last: String) -> String {
    let checked = |call: &Call| {
        format!(
            "{}; s=$?; [ $s = 1 ] || [ $s -ge {} ] && exit $s",
            call.command(),
            Reply::FIRST_FATAL_STATUS
        )
    };
    Vec::from_iter(calls.iter().map(checked).chain([last])).join("\n")
}

/// The one command of `--no-persist`, which no other flag changes.
pub fn fixed_script() -> Script {
    fixed_script_for(&[], false)
}

/// The same command, with the names of the sections to run as its input. `in_command` puts them
/// into the command too, for a remote shell that does not pass on its input.
pub(super) fn fixed_script_for(reads: &[&str], in_command: bool) -> Script {
    let reads = reads.join(",");
    let choice = match in_command {
        true => format!("lltop_reads={}", script::quote(&reads)),
        false => "[ -t 3 ] || read -r lltop_reads <&3".to_owned(),
    };
    let sections = [
        (DETAILS, DETAILS, Call::details().command()),
        (CLIENTS, CLIENTS, Call::clients(true).command()),
        (
            CLIENTS_WITH_HEALTH,
            CLIENTS,
            Call::clients(true).with_health().command(),
        ),
        (JOBS, JOBS, Call::jobs().command()),
        (HEALTH, HEALTH, Call::health().unprivileged()),
        (HEALTH_AS_ROOT, HEALTH, Call::health().command()),
    ];
    let lines = sections.map(|(word, name, command)| {
        let section = Script::new("").section(name, command).text();
        format!("case ,${{lltop_reads:-{CLIENTS},{JOBS}}}, in *,{word},*) {section};; esac")
    });
    Script::new(format!("{choice}\n{}", lines.join("\n"))).with_input(reads)
}

fn every_call(is_lasting: bool) -> Vec<(&'static str, Call)> {
    let mut calls = vec![
        (
            "clients, with the uuids that tell servers from clients",
            Call::clients(true),
        ),
        ("jobs", Call::jobs()),
        ("optional: disk latency", Call::details()),
        (
            "optional: health, if it cannot be read without sudo",
            Call::health(),
        ),
    ];
    if is_lasting {
        calls.insert(0, ("on connecting: targets and version", Call::status()));
        calls.insert(1, ("clients", Call::clients(false)));
        for (kind, with_uuids) in [TargetKind::Mdt, TargetKind::Ost]
            .into_iter()
            .flat_map(|kind| [(kind, false), (kind, true)])
        {
            calls.push((
                "clients of target XXXX, on a large server from Lustre 2.17",
                Call::one_target(kind, ANY_INDEX, with_uuids),
            ));
        }
    }
    calls
}

/// Every command that a lasting shell may be sent, each below its purpose.
pub fn lasting_script() -> Script {
    let described = every_call(true)
        .into_iter()
        .map(|(purpose, call)| format!("# {purpose}\n{}", call.command()));
    let older = [Call::status(), Call::clients(false), Call::clients(true)];
    let others = [
        format!("# health\n{}", Call::health().unprivileged()),
        "# only where sudo refuses the calls above, and has the rules of an older lltop".to_owned(),
        Call::public_status().unprivileged(),
    ];
    let older = older.map(|call| call.with_health().command());
    Script::new(Vec::from_iter(described.chain(others).chain(older)).join("\n"))
}

/// The rules that allow those commands and no others.
pub fn sudoers(user: &str, lctl: &str, is_lasting: bool) -> Vec<String> {
    let rule = |(_, call): (_, Call)| {
        sudo::sudoers_line(user, lctl, &call.arguments()).replace(ANY_INDEX, &"[0-9a-f]".repeat(4))
    };
    every_call(is_lasting).into_iter().map(rule).collect()
}
