//! The map as tables: by server for people, and by target for CSV.

use lltop_model::hostlist;
use lltop_model::table::{Column, Table, Unit, Value};
use lltop_model::text::printable;
use lltop_model::units::percent;

use super::document::{MapDocument, TargetEntry};

const BAR_CELLS: usize = 10;
const NONE: &str = "-";

/// The line above the table: the file system, its mount point and the numbers of servers and
/// targets.
pub fn headline(document: &MapDocument) -> String {
    let count = |kind| {
        document
            .targets
            .iter()
            .filter(|target| target.kind == kind)
            .count()
    };
    format!(
        "{} on {} | Servers: {} | MDTs: {} | OSTs: {}",
        document.fs,
        printable(&document.mount),
        document.servers.len(),
        count("mdt"),
        count("ost")
    )
}

/// A table with one row for each group of similar targets on a server.
pub fn by_server(document: &MapDocument) -> Table {
    let text = |title: &str| Column::new(title.to_lowercase(), title, Unit::Text);
    let mut columns = ["SERVER", "NIDS", "PARTNERS", "TARGETS", "STATE", "POOLS"]
        .map(text)
        .to_vec();
    columns.extend([Column::new("size_bytes", "SIZE", Unit::Bytes), text("FILL")]);

    let mut rows = Vec::new();
    for server in document.servers.iter().map(Some).chain([None]) {
        let name = server.map(|server| server.name);
        let start = || {
            vec![
                name.into(),
                server.map(|server| server.nids.join(",")).into(),
            ]
        };
        let groups = group_similar(
            document
                .targets
                .iter()
                .filter(|target| target.server == name),
        );
        rows.extend(
            groups
                .iter()
                .map(|group| [start(), group_cells(group)].concat()),
        );
        if groups.is_empty() && server.is_some() {
            rows.push(
                [
                    start(),
                    [NONE, NONE, "standby", NONE, NONE, NONE]
                        .map(Value::from)
                        .to_vec(),
                ]
                .concat(),
            );
        }
    }
    Table { columns, rows }
}

/// Groups the targets that differ only in index and in space used.
fn group_similar<'a>(
    targets: impl Iterator<Item = &'a TargetEntry<'a>>,
) -> Vec<Vec<&'a TargetEntry<'a>>> {
    let key = |target: &'a TargetEntry| {
        (
            target.kind,
            target.state,
            target.partners,
            &target.pools,
            target.fill.is_some(),
        )
    };
    let mut groups: Vec<Vec<&TargetEntry>> = Vec::new();
    for target in targets {
        match groups.iter_mut().find(|group| key(group[0]) == key(target)) {
            Some(group) => group.push(target),
            None => groups.push(vec![target]),
        }
    }
    groups
}

fn group_cells(group: &[&TargetEntry]) -> Vec<Value> {
    let first = group[0];
    let or_none = |text: String| {
        if text.is_empty() {
            NONE.to_owned()
        } else {
            text
        }
    };
    let size = group
        .iter()
        .try_fold(0_u64, |sum, target| sum.checked_add(target.total_bytes?));
    let fills = || group.iter().filter_map(|target| target.fill);
    let fill = fills().reduce(f64::min).zip(fills().reduce(f64::max));
    vec![
        first.partners.map(hostlist::fold).map(or_none).into(),
        fold_indexes(
            first.kind,
            group.iter().map(|target| target.index).collect(),
        )
        .into(),
        first.state.map(<&str>::from).into(),
        first
            .pools
            .as_ref()
            .map(|pools| or_none(pools.join(",")))
            .into(),
        size.into(),
        fill.map(|(least, most)| bar(least, most)).into(),
    ]
}

/// `OST[0000-0003,000a]`, in hexadecimal as the targets' names are.
fn fold_indexes(kind: &str, indexes: Vec<u16>) -> String {
    let runs = indexes
        .chunk_by(|a, b| a.checked_add(1) == Some(*b))
        .map(|run| match run {
            [first, .., last] => format!("{first:04x}-{last:04x}"),
            _ => format!("{:04x}", run[0]),
        });
    let (kind, runs) = (kind.to_uppercase(), runs.collect::<Vec<_>>().join(","));
    if indexes.len() == 1 {
        format!("{kind}{runs}")
    } else {
        format!("{kind}[{runs}]")
    }
}

/// The bar shows the fullest target, since that is the one that refuses writes.
fn bar(least: f64, most: f64) -> String {
    let bar = "#".repeat(((most * BAR_CELLS as f64).round() as usize).min(BAR_CELLS));
    let (least, most) = (percent(least), percent(most));
    let label = if least == most {
        most
    } else {
        format!("{}-{most}", least.trim_end_matches('%'))
    };
    format!("[{bar:.<BAR_CELLS$}] {label}")
}

/// A table with one row for each target, for CSV.
pub fn by_target(document: &MapDocument) -> Table {
    let names = [
        "target",
        "server",
        "nids",
        "partners",
        "state",
        "import_state",
        "pools",
        "total_bytes",
        "used_bytes",
        "available_bytes",
        "fill",
    ];
    let row = |target: &TargetEntry| {
        let server = document
            .servers
            .iter()
            .find(|server| Some(server.name) == target.server);
        vec![
            target.name.into(),
            target.server.into(),
            server.map(|server| server.nids.join(" ")).into(),
            target.partners.map(|partners| partners.join(" ")).into(),
            target.state.map(<&str>::from).into(),
            target.import_state.into(),
            target.pools.as_ref().map(|pools| pools.join(" ")).into(),
            target.total_bytes.into(),
            target.used_bytes.into(),
            target.available_bytes.into(),
            target.fill.into(),
        ]
    };
    Table {
        columns: names
            .map(|name| Column::new(name, name, Unit::Text))
            .to_vec(),
        rows: document.targets.iter().map(row).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indexes_fold_in_hexadecimal() {
        assert_eq!(
            fold_indexes("ost", vec![8, 9, 10, 16, 0xffff]),
            "OST[0008-000a,0010,ffff]"
        );
        assert_eq!(fold_indexes("mdt", vec![1]), "MDT0001");
    }
}
