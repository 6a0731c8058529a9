//! The next steps of findings about load. A command is printed only where the site is known to
//! have its program. No throttle is offered: docs/reference/findings.md says why.

use lltop_model::hostlist;
use lltop_model::names::{Names, node_name};
use lltop_model::observation::{Culprit, Detail, LoadAdvice, Observation};
use lltop_model::text::{or_placeholder, shell_safe};

use super::culprit;

/// A longer node set is not put into a command.
const MAX_NODE_SET_BYTES: usize = 200;

/// `None` for a step that does not apply at this site.
pub fn step(advice: &LoadAdvice, finding: &Observation, names: &Names) -> Option<String> {
    Some(match advice {
        LoadAdvice::ContactOwner => match finding.culprits.as_slice() {
            [only] => contact_owner(only, names),
            several => contact_owners(several, names)?,
        },
        LoadAdvice::FindUsers => find_users(finding.affected.iter().map(|it| names.label(it)), names),
        LoadAdvice::SuspendJob => {
            let job = slurm_job(finding.culprits.first()?, names)?;
            format!(
                "If it is still going on and cannot wait, `scontrol suspend {job}` pauses the job \
                 and all of its I/O. Undo: `scontrol resume {job}`."
            )
        }
        LoadAdvice::ReduceMetadataLoad => "Ask the owner to open, list or look up fewer files.".into(),
        LoadAdvice::ReduceBandwidth => "Ask the owner to reduce or postpone this I/O.".into(),
        LoadAdvice::UseLargerRequests => "Ask the owner to use requests of 1 MiB or more, without O_DIRECT or a sync after each.".into(),
        LoadAdvice::ListFiles { target, user } => {
            let uid = user.as_deref().and_then(shell_safe);
            format!(
                "List the files on this OST with `lfs find DIR --type f --ost {}_UUID{}`.",
                or_placeholder(target.name(), "TARGET"),
                uid.map(|uid| format!(" --uid {uid}")).unwrap_or_default(),
            )
        }
        LoadAdvice::StripeWider => "Ask the owner of the busy files to stripe new files over more OSTs; do not migrate a file that is in use.".into(),
        LoadAdvice::SplitDirectory => "Look for a directory that several nodes change at once, and give each node its own.".into(),
        // `lltop files` reads an MDS, which a site that monitors its clients may not be able to do.
        LoadAdvice::SplitFile if finding.details.contains(&Detail::MonitoredClientsOnly) => "Look for a file that several nodes write or append to, and give each node its own file or whole stripes; `lltop ps` on those nodes lists their open files.".into(),
        LoadAdvice::SplitFile => "Look for a file that several nodes write or append to, and give each node its own file or whole stripes; `lltop files` lists the candidates.".into(),
        LoadAdvice::CountWaitsOnClients => "Run `lltop --source clients` to see how often each client waits for locks.".into(),
        LoadAdvice::ShowLockingClients => "Show those clients with `--mdt -s lock`.".into(),
        LoadAdvice::CountLookupsOnClient => "On a client, `lctl get_param 'mdc.*.stats'` shows its own lock requests as ldlm_ibits_enqueue.".into(),
        LoadAdvice::CheckSearchPaths => "Look for a job with a long search path for programs, libraries or Python modules on this file system.".into(),
        LoadAdvice::ShowUsersOfPlaces => match finding.places.as_slice() {
            [only] => format!("Show who uses it with `--by job --filter target={}`.", or_placeholder(only.id(), "TARGET")),
            _ => "Show who uses these targets with `--by job`.".into(),
        },
        LoadAdvice::ShowServerUsers { server } => format!(
            "Show who keeps the server busy: run `lltop` with `--filter server={}`.", or_placeholder(server, "SERVER")),
        LoadAdvice::CheckThreads { server, service, is_metadata } => format!(
            "On {}, `lctl get_param '{}.{}.threads_*'` shows whether all threads are started.",
            or_placeholder(server, "SERVER"),
            if *is_metadata { "mds.MDS" } else { "ost.OSS" },
            or_placeholder(service, "SERVICE"),
        ),
        LoadAdvice::CheckDisks { target, server } => format!(
            "Look for a failing disk or a RAID rebuild: on {}, \
             `lctl get_param 'osd-*.{}.brw_stats'` shows the disk I/O times.",
            server.as_deref().and_then(shell_safe).unwrap_or("its OSS"),
            or_placeholder(target.name(), "TARGET"),
        ),
        LoadAdvice::ReportSlowTarget => "Report it to the administrators of the servers: it may have a failing disk or a RAID \
             rebuild. A round trip also includes the network and the server's queue.".into(),
        LoadAdvice::ReviewServerLogs => "Check the server's logs from that time for a failing disk or a RAID rebuild.".into(),
        LoadAdvice::ReviewServerUsers => "Check which jobs and clients used that server at the time.".into(),
    })
}

/// The culprit's job, if Slurm reports it as running. Any other number may be another scheduler's
/// or another cluster's, and would name the wrong job in a command.
fn slurm_job<'a>(culprit: &'a Culprit, names: &Names) -> Option<&'a str> {
    let id = shell_safe(culprit.job.as_deref()?)?;
    let job = names.jobs.get(id).filter(|job| job.uid == culprit.user)?;
    (job.is_from_slurm && !job.nodes.is_empty()).then_some(id)
}

fn has_slurm(names: &Names) -> bool {
    names.jobs.values().any(|job| job.is_from_slurm)
}

fn contact_owners(culprits: &[Culprit], names: &Names) -> Option<String> {
    culprits.first()?;
    if culprits
        .iter()
        .all(|it| it.job.is_none() && it.user.is_none())
    {
        let hosts = Vec::from_iter(culprits.iter().filter_map(|it| culprit::host(it, names)));
        return Some(find_users(hosts.iter().map(String::as_str), names));
    }
    let jobs: Option<Vec<&str>> = culprits.iter().map(|it| slurm_job(it, names)).collect();
    Some(match jobs.map(|jobs| jobs.join(",")) {
        Some(jobs) if jobs.len() <= MAX_NODE_SET_BYTES => {
            format!("Contact their owners: see `squeue -j {jobs}`.")
        }
        _ => "Contact their owners.".to_owned(),
    })
}

fn contact_owner(culprit: &Culprit, names: &Names) -> String {
    if let Some(job) = slurm_job(culprit, names) {
        return format!("Contact the job's owner: see `scontrol show job {job}`.");
    }
    let host = culprit::host(culprit, names);
    let uid = culprit.user.as_deref().and_then(shell_safe);
    match (uid, host.as_deref().and_then(shell_safe)) {
        (Some(uid), Some(host)) => format!("Contact the user: see `ps -fu {uid}` on {host}."),
        (Some(uid), None) if has_slurm(names) => {
            format!("Contact the user: see `squeue -u {uid}`.")
        }
        (Some(_), None) => "Contact the user.".to_owned(),
        (None, _) if culprit.job.is_some() => "Contact the job's owner.".to_owned(),
        (None, _) => find_users(host.as_deref(), names),
    }
}

fn find_users<'a>(hosts: impl IntoIterator<Item = &'a str>, names: &Names) -> String {
    let node = |host| shell_safe(node_name(host)).filter(|node| !node.contains('@'));
    let nodes: Option<Vec<&str>> = hosts.into_iter().map(node).collect();
    let node_set = nodes.map(|nodes| hostlist::fold(&nodes));
    let fits = |set: &String| (1..=MAX_NODE_SET_BYTES).contains(&set.len());
    match node_set.filter(|set| fits(set) && has_slurm(names)) {
        Some(set) => format!("See what runs there with `squeue -w '{set}'`."),
        None => "Find out what runs there with `lltop ps NODE`, and contact its owner.".to_owned(),
    }
}
