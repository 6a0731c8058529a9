//! Lists and counts, which the sentences of all areas use.

use lltop_model::entity::Entity;
use lltop_model::names::Names;
use lltop_model::target::Kind;
use lltop_model::{hostlist, text, units};

/// The width beyond which a set of names is counted instead.
pub const LIST_CELLS: usize = 48;

/// `a`, `a and b`, or a folded set such as `n[01-16]`.
pub fn list(names: &[&str]) -> String {
    match names {
        [only] => (*only).to_owned(),
        [first, second] => format!("{first} and {second}"),
        _ => match (hostlist::fold(names), names.first()) {
            (folded, Some(first)) if text::width(&folded) > LIST_CELLS => {
                format!("{first} and {} more", names.len() - 1)
            }
            (folded, _) => folded,
        },
    }
}

/// A [`list`] of entities by their names. A host with several NIDs appears once.
pub fn entities(entities: &[Entity], names: &Names) -> String {
    let mut labels = Vec::from_iter(entities.iter().map(|it| names.label(it)));
    labels.sort_unstable();
    labels.dedup();
    list(&labels)
}

/// The ids of hosts as a node set: `oss[1-4]`.
pub fn node_set(hosts: &[Entity]) -> String {
    hostlist::fold(hosts.iter().map(Entity::id))
}

/// `a; b; c (+2 more)`.
pub fn first_three(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(3)).join("; ");
    match items.count() {
        0 => shown,
        more => format!("{shown} (+{more} more)"),
    }
}

/// `a, b, c, d and 2 more`.
pub fn first_four(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(4)).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// `1 process`, `3 processes`.
pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// `400 MiB/s`.
pub fn bandwidth(bytes_per_s: f64) -> String {
    format!("{}/s", units::bytes(bytes_per_s))
}

/// `2m30s`.
pub fn seconds(seconds: u64) -> String {
    units::duration(seconds as f64)
}

/// `2.5 times`, `40 times`.
pub fn times(factor: f64) -> String {
    format!("{factor:.*} times", usize::from(factor < 9.95))
}

/// `fs-OST0000`, `fs-OST0000 and fs-OST0001`, or `12 OSTs (fs-OST0000, fs-OST0001 and 10 more)`.
pub fn places(places: &[Entity]) -> String {
    let ids = Vec::from_iter(places.iter().map(Entity::id));
    let is_kind = |kind| {
        places
            .iter()
            .all(|it| it.as_target().is_some_and(|it| it.kind() == kind))
    };
    let noun = match (is_kind(Kind::Ost), is_kind(Kind::Mdt)) {
        (true, _) => "OSTs",
        (_, true) => "MDTs",
        _ => "targets",
    };
    match ids.as_slice() {
        [first, second, third] => format!("{first}, {second} and {third}"),
        [first, second, rest @ ..] if !rest.is_empty() => {
            format!(
                "{} {noun} ({first}, {second} and {} more)",
                ids.len(),
                rest.len()
            )
        }
        _ => list(&ids),
    }
}
