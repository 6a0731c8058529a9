//! Finds and ranks the open files behind a load.

use std::collections::BTreeSet;
use std::sync::Arc;

use lltop_analyze::trace::{FileFacts, FileRanking, Footprint, directories};
use lltop_collect::driver::for_each_host;
use lltop_collect::files::{self, Resolver};
use lltop_lustre::open_files::{self, OpenFile};
use lltop_model::candidate::{FileGap, FileReport};
use lltop_model::explanation::{Explanation, Lead};
use lltop_model::focus::Focus;
use lltop_model::frame::Frame;
use lltop_model::host_role::HostRole;
use lltop_model::status::State;
use lltop_model::target::{Kind, Target};
use tokio::time::Instant;

use super::lookup::{Entry, Lookups};
use super::processes;
use super::tracer::{Limits, Tracer, own_name};

/// The shares of the time after which the processes and the paths are given up.
const PROCESSES_UNTIL: f64 = 0.75;
const PATHS_UNTIL: f64 = 0.85;

/// `stat` sends an RPC to each OST of a file, so only the likeliest files get it.
const MAX_STATUSES: usize = 256;

/// The files and processes of the first finding that load causes.
pub(crate) async fn lead(
    tracer: &Tracer,
    explanation: &Explanation,
    limits: Limits,
) -> Option<Lead> {
    let mut findings = explanation.findings.iter().enumerate();
    let (finding, focus) =
        findings.find_map(|(position, it)| Some((position, Focus::of_finding(it)?)))?;
    Some(Lead {
        finding,
        report: behind(tracer, &explanation.frame, &focus, limits).await,
    })
}

/// The open files that may cause the load of `focus`. The filters of a finding only rank files,
/// and those of the user also exclude them.
pub(super) async fn behind(
    tracer: &Tracer,
    frame: &Frame,
    focus: &Focus,
    limits: Limits,
) -> FileReport {
    let (start, mut footprint) = (Instant::now(), Footprint::new(frame, focus));
    let fs = file_system(tracer, frame, focus, &footprint);
    footprint.keep_file_system(&fs);
    let until = limits.after(start, PROCESSES_UNTIL);
    let ((open, mut gaps), (processes, client)) = tokio::join!(
        open_files(tracer, frame, &fs, limits, until),
        processes::behind(
            tracer,
            frame,
            (focus, &footprint),
            limits.max_clients,
            until
        ),
    );
    gaps.extend(load_gaps(frame, &footprint));

    let ranking = FileRanking::new(&footprint, &fs, &open, &processes.processes);
    let passes = |(file, facts): &Entry| {
        focus.finding.is_some() || ranking.passes(file, facts, &focus.filters, &frame.names)
    };
    let open_files = open.len();
    let mut entries = Vec::from_iter(
        open.into_iter()
            .map(|it| (it, FileFacts::default()))
            .filter(passes),
    );
    ranking.sort(&mut entries);
    let mut not_looked_up = entries.len().saturating_sub(limits.max_files);
    entries.truncate(limits.max_files);
    let beyond_limit = not_looked_up;
    match lookups(tracer, client, limits, limits.after(start, 1.0)) {
        _ if entries.is_empty() => {}
        None => gaps.push(FileGap::NoMount),
        Some(mut lookups) => {
            not_looked_up += lookups
                .paths_and_layouts(&mut entries, limits.after(start, PATHS_UNTIL))
                .await;
            entries.retain(passes);
            ranking.sort(&mut entries);
            // A mount that has hung would hang again.
            if lookups.gaps.is_empty() {
                let likeliest = MAX_STATUSES.min(entries.len());
                lookups.statuses(&mut entries[..likeliest]).await;
                ranking.sort(&mut entries);
            }
            gaps.extend(lookups.gaps);
        }
    }
    let is_filtered = focus.finding.is_none() && !focus.filters.is_empty();
    if is_filtered && footprint.is_empty() && (entries.is_empty() || footprint.has_no_target()) {
        gaps.retain(|it| *it != FileGap::NoLoad);
        gaps.push(match footprint.has_no_target() {
            true => FileGap::NoSuchTarget,
            false => FileGap::NoMatch,
        });
    }
    gaps.extend((not_looked_up > 0).then_some(FileGap::NotLookedUp(not_looked_up)));

    let candidates = Vec::from_iter(
        entries
            .iter()
            .map(|(file, facts)| ranking.candidate(file, facts)),
    );
    let owners = Vec::from_iter(candidates.iter().filter_map(|it| it.owner.clone()));
    FileReport {
        finding: focus.finding.clone(),
        open_files,
        matching: candidates.len() + beyond_limit,
        directories: directories(&candidates),
        candidates,
        gaps,
        names: tracer
            .with_users(&processes.names, owners.into_iter())
            .await,
        fs,
        processes,
    }
}

/// That of the mount point, else that with the load, else the first that the filters allow.
fn file_system(tracer: &Tracer, frame: &Frame, focus: &Focus, footprint: &Footprint) -> String {
    let is_allowed = |target: &&Target| {
        let mut filters = focus
            .filters
            .iter()
            .filter(|it| it.key == lltop_model::query::Key::Fs);
        filters.all(|it| it.keeps(Some(target.fs()), &frame.names))
    };
    let first = || frame.targets.iter().map(|it| &it.target).find(is_allowed);
    let by_load = footprint
        .busiest_target()
        .or_else(first)
        .map(|it| it.fs().to_owned());
    (tracer.mounted.as_ref().map(|it| it.name.clone()))
        .or(by_load)
        .unwrap_or_default()
}

fn load_gaps(frame: &Frame, footprint: &Footprint) -> impl Iterator<Item = FileGap> {
    let hosts = frame.hosts_in(State::Missing).map(|it| it.name.clone());
    let missing =
        Vec::from_iter(hosts.chain(frame.missing_targets.iter().map(|it| it.name().into())));
    [
        (!missing.is_empty()).then_some(FileGap::LoadMissing(missing)),
        footprint.is_empty().then_some(FileGap::NoLoad),
        footprint
            .are_clients_guessed
            .then_some(FileGap::ClientsGuessed),
    ]
    .into_iter()
    .flatten()
}

async fn open_files(
    tracer: &Tracer,
    frame: &Frame,
    fs: &str,
    limits: Limits,
    deadline: Instant,
) -> (Vec<OpenFile>, Vec<FileGap>) {
    let mdts = frame
        .targets
        .iter()
        .filter(|it| it.target.kind() == Kind::Mdt && it.target.fs() == fs);
    let servers = BTreeSet::from_iter(mdts.map(|it| it.server.clone()));
    if servers.is_empty() || frame.measured_on == HostRole::Clients {
        return (Vec::new(), vec![FileGap::NoMds]);
    }
    let visit = |host: Arc<str>| {
        let connector = tracer.remote.clone();
        async move { files::open_files(&connector, &host, limits.timeout, deadline).await }
    };
    let results = for_each_host(servers.clone(), servers.len(), visit, |_| {}).await;
    let (mut exports, mut gaps) = (Vec::new(), Vec::new());
    for (host, result) in servers.into_iter().zip(results) {
        match result {
            Ok((found, error)) => {
                exports.extend(found);
                gaps.extend(error.map(|cause| FileGap::SomeClients { host, cause }));
            }
            Err(error) => gaps.push(FileGap::Server {
                host,
                cause: error.to_string(),
                remedy: error.remedy.to_string(),
            }),
        }
    }
    exports.retain(|it| Target::new(it.target.clone()).fs() == fs);
    (open_files::by_file(&exports), gaps)
}

/// On this machine if it has the mount, and otherwise on `client`.
fn lookups(
    tracer: &Tracer,
    client: Option<(Arc<str>, String)>,
    limits: Limits,
    deadline: Instant,
) -> Option<Lookups> {
    let (host, mount) = match &tracer.mounted {
        Some(fs) => (own_name().into(), fs.mount.to_str()?.to_owned()),
        None => client?,
    };
    let (connector, address) = match tracer.mounted {
        Some(_) => (&tracer.local, "localhost"),
        None => tracer.route(&host),
    };
    Some(Lookups {
        resolver: Resolver::new(connector, address, &mount, limits.timeout, deadline),
        host,
        mount,
        gaps: Vec::new(),
    })
}
