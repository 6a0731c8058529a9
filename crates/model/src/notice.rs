//! The observations that a reader must know before trusting a table. They are the header of the
//! screen and of every batch frame.

use std::collections::BTreeMap;

use crate::delta::Who;
use crate::entity::Entity;
use crate::frame::{Frame, JobStats};
use crate::host_role::HostRole;
use crate::hostlist;
use crate::observation::Severity::{Critical, Info, Warning};
use crate::observation::{
    CoverageAdvice, CoverageEvidence, JobIdPart, LockGap, Observation, ObservationKind,
    RecentChange, RecoveryProgress, Severity, StatusEvidence, UnresponsiveHost,
};
use crate::query::{self, Filter, Key, Origin, Query, View};
use crate::status::{HostStatus, State};
use crate::target::Target;

/// The notices for one view of a frame, most important first.
pub fn notices(frame: &Frame, query: &Query, view: &View) -> Vec<Observation> {
    use CoverageEvidence::{
        CountersReset, HostsLate, HostsMissing, HostsWereLate, PartialView, TargetsMissing,
    };
    let missing = silent_hosts(frame, State::Missing).map(|hosts| HostsMissing { hosts });
    let late = silent_hosts(frame, State::Late).map(|hosts| match frame.is_merged() {
        true => HostsWereLate { hosts },
        false => HostsLate { hosts },
    });
    let all = [
        missing.map(|evidence| Observation::coverage(Critical, evidence)),
        about_targets(Critical, TargetsMissing, &frame.missing_targets),
        late.map(|evidence| Observation::coverage(Warning, evidence)),
        unhealthy_servers(frame),
        recoveries(frame),
        recent_changes(frame),
        about_targets(Warning, CountersReset, &frame.gaps),
        (view.partial).then(|| Observation::coverage(Warning, PartialView)),
        skipped_lines(frame),
        no_match(frame, query, view),
        source(frame, query),
        job_source(frame, query, view),
        sections_without_jobs(frame, query),
        unknown_accounts(frame, query, view),
        view.unknown_latency(frame),
    ];
    let all = all.into_iter().flatten().chain(limited_sources(frame));
    all.chain(frame.notices.iter().cloned()).collect()
}

/// One notice for each condition of a source, with the hosts that have it as its places.
pub fn limited_sources(frame: &Frame) -> Vec<Observation> {
    let mut groups: BTreeMap<_, Vec<Entity>> = BTreeMap::new();
    for status in frame.sources.iter().filter(|it| it.needs_notice()) {
        let key = (&status.condition, &status.source, &status.subject);
        (groups.entry(key).or_default()).push(Entity::Host(status.host.clone()));
    }
    let notices = groups
        .into_iter()
        .map(|((condition, source, subject), hosts)| {
            let evidence = CoverageEvidence::SourceLimited {
                source: source.clone(),
                subject: subject.clone(),
                condition: condition.clone(),
            };
            Observation::coverage(Info, evidence).at(hosts)
        });
    notices.collect()
}

/// Why the lock column is unknown, if it is.
pub fn unknown_locks(view: &View) -> Option<Observation> {
    let rows_have_them = !view.rows.is_empty() && view.rows.iter().all(|row| row.locks_known);
    if view.total.locks_known || view.total.unmeasured || rows_have_them {
        return None;
    }
    let cause = match view.origin {
        Origin::JobStats => LockGap::JobStats,
        _ => LockGap::LdlmStats,
    };
    let evidence = CoverageEvidence::LocksUnknown { cause };
    Some(Observation::coverage(Info, evidence))
}

/// The lines of the frame's responses that could not be parsed, if there are any.
pub fn skipped_lines(frame: &Frame) -> Option<Observation> {
    let servers = frame.hosts.iter().filter(|it| it.skipped_lines > 0);
    let counts = servers.clone().map(|server| server.skipped_lines);
    let evidence = CoverageEvidence::DamagedLines {
        lines: counts.reduce(u64::saturating_add)?,
        is_saved_text: frame.max_fetch_s().is_none(),
    };
    Some(Observation::coverage(Warning, evidence).at(servers.map(host)))
}

/// Lists the first few target names. They are not folded, because a range such as `OST[0000-0003]`
/// cannot hold hex digits.
pub fn list_targets<'a>(targets: impl IntoIterator<Item = &'a Target>) -> String {
    const MAX_LISTED: usize = 6;
    let mut names = targets.into_iter().map(Target::name);
    let shown = Vec::from_iter(names.by_ref().take(MAX_LISTED)).join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} (+{more} more)"),
    }
}

/// Formats one line for each reason, with its hosts folded: `oss[1-4]: ssh: Connection refused`.
pub fn by_reason<'a, S: AsRef<str>>(
    reasons: impl IntoIterator<Item = (&'a str, S)>,
) -> Vec<String> {
    let mut groups: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, reason) in reasons {
        groups
            .entry(reason.as_ref().to_owned())
            .or_default()
            .push(name);
    }
    groups
        .into_iter()
        .map(|(reason, names)| format!("{}: {reason}", hostlist::fold(names)))
        .collect()
}

fn host(server: &HostStatus) -> Entity {
    Entity::Host(server.name.clone())
}

fn about_targets(
    severity: Severity,
    evidence: CoverageEvidence,
    targets: &[Target],
) -> Option<Observation> {
    let places = targets.iter().map(Entity::from);
    (!targets.is_empty()).then(|| Observation::coverage(severity, evidence).at(places))
}

fn silent_hosts(frame: &Frame, state: State) -> Option<Vec<UnresponsiveHost>> {
    let hosts = Vec::from_iter(frame.hosts_in(state).map(|server| UnresponsiveHost {
        host: server.name.clone(),
        error: server.error.clone(),
    }));
    (!hosts.is_empty()).then_some(hosts)
}

fn unhealthy_servers(frame: &Frame) -> Option<Observation> {
    let unhealthy = frame.hosts.iter().filter(|it| it.healthy == Some(false));
    unhealthy.clone().next()?;
    let evidence = StatusEvidence::ServersUnhealthy;
    Some(Observation::new(ObservationKind::Health, Warning, evidence).at(unhealthy.map(host)))
}

/// The targets that are in recovery, if there are any.
pub fn recoveries(frame: &Frame) -> Option<Observation> {
    let recovering = frame.targets.iter().filter(|status| status.is_recovering());
    let targets = Vec::from_iter(recovering.filter_map(|status| {
        let recovery = status.recovery.as_ref()?;
        Some(RecoveryProgress {
            target: status.target.clone(),
            status: recovery.status.clone(),
            connected_clients: recovery.connected_clients,
            expected_clients: recovery.expected_clients,
            remaining_s: recovery.remaining_s,
        })
    }));
    targets.first()?;
    let places = Vec::from_iter(targets.iter().map(|it| Entity::from(&it.target)));
    let evidence = StatusEvidence::TargetsRecovering { targets };
    Some(Observation::new(ObservationKind::Recovery, Warning, evidence).at(places))
}

fn recent_changes(frame: &Frame) -> Option<Observation> {
    let changes = Vec::from_iter(frame.events.iter().rev().filter_map(|event| {
        let (target, change) = event.as_change()?;
        let times = frame.time.zip(event.period.to);
        let age_s =
            times.and_then(|(now, then)| now.duration_since(then).as_secs().try_into().ok());
        Some(RecentChange {
            target: target.clone(),
            change: change.clone(),
            age_s: age_s.filter(|&age_s| age_s > 0),
        })
    }));
    let kind = changes.first()?.change.kind();
    let evidence = StatusEvidence::RecentChanges { changes };
    Some(Observation::new(kind, Warning, evidence))
}

/// Why the filters leave no row, if they do not. An empty table alone would look like no load.
pub fn no_match(frame: &Frame, query: &Query, view: &View) -> Option<Observation> {
    let mut patterns = query.filters.iter().filter(|it| it.is_pattern());
    if !view.rows.is_empty() || patterns.clone().next().is_none() || frame.targets.is_empty() {
        return None;
    }
    let filters = patterns.clone().map(ToString::to_string).collect();
    let lacks_names = patterns.clone().any(|filter| match filter.key {
        Key::Client => frame.measured_on == HostRole::Servers && frame.names.hosts.is_empty(),
        Key::User => frame.names.users.is_empty(),
        _ => false,
    });
    let evidence = match view.hidden_rows as u64 {
        0 => (patterns.find_map(|filter| no_such_place(frame, filter)))
            .or_else(|| unknown_match(frame, query, view))
            .unwrap_or(CoverageEvidence::FiltersMatchNothing {
                filters,
                lacks_names,
            }),
        rows => CoverageEvidence::MatchesAreQuiet { rows },
    };
    Some(Observation::coverage(Warning, evidence))
}

fn no_such_place(frame: &Frame, filter: &Filter) -> Option<CoverageEvidence> {
    let targets = frame.targets.iter().map(|status| &status.target);
    let targets = targets.chain(&frame.missing_targets);
    let values: Vec<&str> = match filter.key {
        Key::Target => targets.map(Target::name).collect(),
        Key::Fs => targets.map(Target::fs).collect(),
        Key::Server if frame.measured_on == HostRole::Servers => {
            frame.hosts.iter().map(|host| &*host.name).collect()
        }
        _ => return None,
    };
    let example = (*values.first()?).to_owned();
    let passes = |value: &&str| filter.keeps(Some(value), &frame.names);
    (!values.iter().any(passes)).then(|| CoverageEvidence::FilterMatchesNoPlace {
        filter: filter.to_string(),
        key: filter.key.name().to_owned(),
        example,
    })
}

fn unknown_accounts(frame: &Frame, query: &Query, view: &View) -> Option<Observation> {
    let is_shown = |row| view.value_of(row, Key::Account).is_some();
    let is_unknown = query.uses(|key| key == Key::Account)
        && (view.rows.is_empty() || query.by.contains(&Key::Account))
        && !view.rows.iter().any(is_shown)
        && !frame.names.jobs.values().any(|job| job.account.is_some());
    is_unknown.then(|| Observation::coverage(Info, CoverageEvidence::AccountsUnknown))
}

fn source(frame: &Frame, query: &Query) -> Option<Observation> {
    if frame.measured_on == HostRole::Clients {
        let notice = Observation::coverage(Info, CoverageEvidence::MonitoredClients);
        return Some(notice.at(frame.hosts.iter().map(host)));
    }
    query.uses(Key::is_of_mount).then(|| {
        Observation::coverage(Info, CoverageEvidence::MountsUnknown)
            .with_advice([CoverageAdvice::ReadClients])
    })
}

fn job_source(frame: &Frame, query: &Query, view: &View) -> Option<Observation> {
    if !query.uses(Key::is_of_job) {
        return None;
    }
    let uses_scheduler = view.origin == Origin::Scheduler;
    let notice = |evidence: CoverageEvidence| Observation::coverage(Info, evidence);
    Some(match frame.job_stats {
        JobStats::Off => notice(CoverageEvidence::JobStatsOff { uses_scheduler })
            .with_advice([CoverageAdvice::EnableJobStats]),
        _ if uses_scheduler => notice(CoverageEvidence::JobsFromScheduler),
        JobStats::Unread if frame.measured_on == HostRole::Clients => {
            notice(CoverageEvidence::JobsNeedScheduler)
        }
        JobStats::Unread => notice(CoverageEvidence::JobStatsUnread),
        JobStats::On if view.origin == Origin::Clients => {
            notice(CoverageEvidence::ClientsLackJobIds)
        }
        JobStats::On => match unsplit_ids(frame, query, view) {
            Some(evidence) => notice(evidence).with_advice([CoverageAdvice::SetJobidFormat]),
            None => notice(ids_without_client(frame, query, view)?),
        },
    })
}

/// What a pattern on clients does with the job ids that name none.
fn ids_without_client(frame: &Frame, query: &Query, view: &View) -> Option<CoverageEvidence> {
    let is_on_clients = |it: &Filter| it.key == Key::Client && it.is_pattern();
    if !query.filters.iter().any(is_on_clients) || unknown_match(frame, query, view).is_some() {
        return None;
    }
    let example = query::id_without_client(frame, query)?;
    Some(match query.names_clients() {
        true => CoverageEvidence::JobIdsLackClient { example },
        false => CoverageEvidence::JobIdsEscapeFilter { example },
    })
}

/// Without a filter on jobs, the clients' own counters have already shown that nothing matches.
fn unknown_match(frame: &Frame, query: &Query, view: &View) -> Option<CoverageEvidence> {
    let is_open = view.rows.len() + view.hidden_rows == 0
        && view.origin == Origin::JobStats
        && query.names_clients()
        && query.filters.iter().any(|it| it.key.is_of_job());
    let example = is_open.then(|| query::id_without_client(frame, query))??;
    Some(CoverageEvidence::MatchesUnknown { example })
}

/// If no file system has job statistics, [`job_source`] says so.
fn sections_without_jobs(frame: &Frame, query: &Query) -> Option<Observation> {
    let off = frame
        .sections
        .iter()
        .filter(|it| it.job_stats == JobStats::Off);
    let places = Vec::from_iter(off.map(|it| Entity::FileSystem(it.name.clone())));
    (frame.job_stats == JobStats::On && query.uses(Key::is_of_job) && !places.is_empty()).then(
        || {
            let evidence = CoverageEvidence::JobStatsOff {
                uses_scheduler: false,
            };
            Observation::coverage(Info, evidence)
                .at(places)
                .with_advice([CoverageAdvice::EnableJobStats])
        },
    )
}

/// Without this, a filter on a part that no id holds would look like an idle file system.
fn unsplit_ids(frame: &Frame, query: &Query, view: &View) -> Option<CoverageEvidence> {
    /// Only a sample is checked, because a site's ids are alike and there may be half a million.
    const SAMPLE: usize = 1000;
    let cells = frame.jobs.deltas.iter().flat_map(|it| &it.delta.cells);
    let owners = cells.take(SAMPLE).filter_map(|cell| match &cell.who {
        Who::Job(id) => Some(frame.names.owner(id)),
        _ => None,
    });
    let example = owners.clone().next()?.job.to_owned();
    let is_known = |key: Key| {
        let column = query.by.iter().position(|&by| by == key);
        let is_shown = column.is_some_and(|at| view.rows.iter().any(|row| row.key[at].is_some()));
        is_shown
            || owners.clone().any(|owner| match key {
                Key::User => owner.uid.is_some(),
                Key::Program => owner.parts.program.is_some(),
                _ => owner.parts.host.is_some() || owner.scheduled.is_some(),
            })
    };
    let parts = [
        (Key::User, JobIdPart::User),
        (Key::Program, JobIdPart::Program),
        (Key::Client, JobIdPart::Client),
    ];
    let (_, part) = parts
        .into_iter()
        .find(|&(key, _)| query.uses(|used| used == key) && !is_known(key))?;
    Some(CoverageEvidence::JobIdLacksPart { example, part })
}
