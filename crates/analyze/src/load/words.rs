//! The phrases that findings share. Other people's text is made printable here.

use lltop_model::load::Load;
use lltop_model::names::Names;
use lltop_model::query::Key;
use lltop_model::{hostlist, text, units};

use super::blame::Blame;

/// The width beyond which a list is counted instead, and a job's name is cut.
const LIST_CELLS: usize = 48;
const NAME_CELLS: usize = 24;

/// `a`, `a and b`, or a folded set.
pub(super) fn list(names: &[impl AsRef<str>]) -> String {
    let listed = match names {
        [only] => only.as_ref().to_owned(),
        [first, second] => format!("{} and {}", first.as_ref(), second.as_ref()),
        _ => match (hostlist::fold(names), names.first()) {
            (folded, Some(first)) if text::width(&folded) > LIST_CELLS => {
                format!("{} and {} more", first.as_ref(), names.len() - 1)
            }
            (folded, _) => folded,
        },
    };
    text::printable(&listed).into_owned()
}

/// A client's host name, else its NID.
pub(super) fn host<'a>(client: &'a str, names: &'a Names) -> &'a str {
    Key::Client.name_of(client, names).unwrap_or(client)
}

/// `job 4242 (ocean, climate1, n[01-16])`, `user climate1` or `client n01 (192.0.2.1@tcp)`.
pub(super) fn culprit(blame: &Blame, names: &Names) -> String {
    let who = &blame.who;
    let user = who
        .user
        .as_deref()
        .map(|uid| match Key::User.name_of(uid, names) {
            Some(name) => name.to_owned(),
            None => format!("uid {uid}"),
        });
    let client = who.client.as_deref();
    let client_host = client.map(|client| host(client, names).to_owned());
    let (subject, details) = match (blame.key, who.job.as_deref()) {
        (Key::Job, Some(job)) => {
            let scheduled = names
                .owner(blame.ids.first().map_or(job, |id| id))
                .scheduled;
            let name = scheduled.and_then(|job| job.name.as_deref());
            let name = name.map(|name| text::shorten(name, NAME_CELLS).into_owned());
            let user = scheduled
                .and_then(|job| job.user.as_deref())
                .map(str::to_owned)
                .or(user);
            let nodes = match blame.nodes.len() {
                0 => client_host,
                count => match hostlist::fold(&blame.nodes) {
                    folded if text::width(&folded) > LIST_CELLS => Some(format!("{count} nodes")),
                    folded => Some(folded),
                },
            };
            let alias = scheduled.and_then(|job| job.alias.clone());
            (format!("job {job}"), vec![alias, name, user, nodes])
        }
        (Key::User, _) => (
            user.unwrap_or_default(),
            vec![Some("several jobs".into()), client_host],
        ),
        _ => {
            let nid = client
                .filter(|nid| Some(*nid) != client_host.as_deref())
                .map(str::to_owned);
            (
                format!("client {}", client_host.unwrap_or_default()),
                vec![nid],
            )
        }
    };
    let details: Vec<String> = details.into_iter().flatten().collect();
    let phrase = match details.as_slice() {
        [] => subject,
        _ => format!("{subject} ({})", details.join(", ")),
    };
    text::printable(&phrase).into_owned()
}

/// The fewest operations that make up most of a load's requests: `open and close`.
pub(super) fn main_operations(load: &Load) -> String {
    let mut left = load.requests().rate * 0.7;
    let busiest = load.busiest(false).into_iter().take(3).take_while(|op| {
        let needed = left > 0.0;
        left -= op.count.rate;
        needed
    });
    let names: Vec<&str> = busiest.map(|op| op.op.name()).collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

pub(super) fn bandwidth(bytes_per_s: f64) -> String {
    format!("{}/s", units::bytes(bytes_per_s))
}
