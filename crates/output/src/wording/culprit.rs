//! How a culprit is named.

use lltop_model::entity::Entity;
use lltop_model::names::Names;
use lltop_model::observation::{Culprit, Observation};
use lltop_model::{hostlist, text, units};

use super::phrase::LIST_CELLS;

/// The width beyond which a job's name is cut.
const NAME_CELLS: usize = 24;

/// The host name of the culprit's client, or else its id.
pub fn host(culprit: &Culprit, names: &Names) -> Option<String> {
    let client = Entity::client(culprit.client.clone()?);
    Some(names.label(&client).to_owned())
}

/// `job 4242 (ocean, climate1, n[01-16])`, `user climate1 (several jobs)` or
/// `client n01 (192.0.2.1@tcp)`.
pub fn describe(culprit: &Culprit, names: &Names) -> String {
    let uid = culprit.user.as_deref();
    let user = uid.map(|uid| match names.users.get(uid) {
        Some(name) => name.to_string(),
        None => format!("uid {uid}"),
    });
    let host = host(culprit, names);
    let (subject, details) = match (&culprit.job, user) {
        (Some(job), user) => {
            let scheduled = names.scheduled_job(job, uid);
            let name = scheduled.and_then(|job| job.name.as_deref());
            let name = name.map(|name| text::shorten(name, NAME_CELLS).into_owned());
            let owner = scheduled.and_then(|job| job.user.as_deref());
            let nodes = match scheduled {
                Some(job) if culprit.hosts.is_empty() => &job.nodes,
                _ => &culprit.hosts,
            };
            let nodes = match hostlist::fold(nodes) {
                _ if nodes.is_empty() => host,
                set if text::width(&set) > LIST_CELLS => Some(format!("{} nodes", nodes.len())),
                set => Some(set),
            };
            let alias = scheduled.and_then(|job| job.alias.clone());
            let user = owner.map(str::to_owned).or(user);
            (format!("job {job}"), vec![alias, name, user, nodes])
        }
        (None, Some(user)) => {
            let is_named = uid.is_some_and(|uid| names.users.contains_key(uid));
            let subject = if is_named {
                format!("user {user}")
            } else {
                user
            };
            (subject, vec![Some("several jobs".to_owned()), host])
        }
        (None, None) => {
            let host = host.unwrap_or_default();
            let nid = culprit.client.as_deref().filter(|&nid| nid != host);
            (format!("client {host}"), vec![nid.map(str::to_owned)])
        }
    };
    match Vec::from_iter(details.into_iter().flatten()).as_slice() {
        [] => subject,
        details => format!("{subject} ({})", details.join(", ")),
    }
}

/// `user climate1`, or `uid 1001` without a name.
pub fn user(uid: &str, names: &Names) -> String {
    match names.users.get(uid) {
        Some(name) => format!("user {name}"),
        None => format!("uid {uid}"),
    }
}

/// The culprits, for the middle of a sentence.
pub fn describe_all(culprits: &[Culprit], names: &Names) -> String {
    let described = culprits.iter().map(|it| describe(it, names));
    joined(described, culprits.len(), 4)
}

/// The first `most` culprits, each with its share.
pub fn describe_with_shares(culprits: &[Culprit], names: &Names, most: usize) -> String {
    let described = culprits.iter().map(|it| match it.share {
        Some(share) => format!("{} with {}", describe(it, names), units::percent(share)),
        None => describe(it, names),
    });
    joined(described, culprits.len(), most)
}

/// `a, b and c`, or `a, b and 7 more`.
fn joined(items: impl Iterator<Item = String>, count: usize, most: usize) -> String {
    let mut items = Vec::from_iter(items.take(most));
    items.extend((count > most).then(|| format!("{} more", count - most)));
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// The share of all culprits together. `None` without culprits.
pub fn total_share(finding: &Observation) -> Option<String> {
    let shares = finding.culprits.iter().filter_map(|it| it.share);
    shares.reduce(|a, b| a + b).map(units::percent)
}

/// The form of a verb that agrees with the culprits.
pub fn verb<'a>(finding: &Observation, singular: &'a str, plural: &'a str) -> &'a str {
    match finding.culprits.len() {
        1 => singular,
        _ => plural,
    }
}
