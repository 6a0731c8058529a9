//! `lltop usage` for a terminal.

use std::io::{self, Write};

use lltop_model::load::ratio;
use lltop_model::notice::list_targets;
use lltop_model::table::{Column, Table, Unit, Value};
use lltop_model::target::Kind;
use lltop_model::text::printable;
use lltop_model::units::{bytes, duration, percent, rate};
use lltop_model::usage::{Gap, Grouping, Growth, Limit, Owner, Report, Row};

use crate::text::write_table;

/// Writes the table, below a summary line if `with_heading` is set.
pub fn write(out: &mut impl Write, report: &Report, with_heading: bool) -> io::Result<()> {
    if with_heading {
        let mut parts = vec![
            format!("Targets: {}", report.targets),
            match report.total_bytes {
                0 if !report.is_complete() => "Used: unknown".to_owned(),
                total => format!("Used: {}", bytes(total as f64)),
            },
        ];
        parts.extend(
            report
                .span_s
                .map(|it| format!("Growth over: {}", duration(it))),
        );
        parts.extend((!report.is_complete()).then(|| "INCOMPLETE".to_owned()));
        writeln!(out, "{}", parts.join(" | "))?;
    }
    write_table(out, &table(report), with_heading)?;
    if with_heading && report.hidden_rows > 0 {
        writeln!(out, "{} more; -n 0 shows all", report.hidden_rows)?;
    }
    Ok(())
}

fn table(report: &Report) -> Table {
    let rows = &report.rows;
    let mut table = Table {
        columns: Vec::new(),
        rows: vec![Vec::new(); rows.len()],
    };
    let mut add = |is_shown: bool, title: &str, unit, value: &dyn Fn(&Row) -> Value| {
        if is_shown {
            table.columns.push(Column::new(title, title, unit));
            (table.rows.iter_mut().zip(rows)).for_each(|(cells, row)| cells.push(value(row)));
        }
    };
    let is_by_owner = report.grouping == Grouping::Owner;
    let owner = report.owner.name().to_uppercase();
    add(
        report.grouping != Grouping::Target,
        &owner,
        Unit::Text,
        &|row| {
            let name = |id| report.names.get(&id).cloned().unwrap_or(format!("{id}"));
            row.id.map(name).into()
        },
    );
    add(!is_by_owner, "TARGET", Unit::Text, &|row| {
        row.target.as_ref().map(|it| it.name()).into()
    });
    let has_several = rows.iter().any(|row| row.fs != rows[0].fs);
    add(is_by_owner && has_several, "FS", Unit::Text, &|row| {
        (&*row.fs).into()
    });
    add(true, "SPACE", Unit::Bytes, &|row| row.bytes.into());
    add(
        !(is_by_owner && report.has_selected_ids),
        "SHARE",
        Unit::Fraction,
        &|row| ratio(row.bytes as f64, report.total_bytes as f64).into(),
    );
    // An OST has no files, which is not the same as an unknown number of them.
    let count = |row: &Row, count: Option<u64>| match (count, &row.target) {
        (None, Some(_)) => Value::from("-"),
        _ => count.into(),
    };
    let has_files = rows.iter().any(|row| row.files.is_some());
    add(has_files, "FILES", Unit::Number, &|row| {
        count(row, row.files)
    });
    add(
        !is_by_owner || !has_files,
        "OBJECTS",
        Unit::Number,
        &|row| count(row, row.objects),
    );
    add(report.has_growth, "GROWTH", Unit::Number, &|row| {
        row.growth
            .map(|it| at_least(it) + &signed(it.bytes as f64, bytes))
            .into()
    });
    let has_rates = report.span_s.is_some();
    add(has_rates, "GROWTH/s", Unit::Number, &|row| {
        row.growth
            .and_then(|it| Some(at_least(it) + &signed(it.bytes_per_s()?, bytes)))
            .into()
    });
    add(
        has_rates && has_files,
        "FILES/s",
        Unit::Number,
        &|row| match row.files {
            None => count(row, None),
            Some(_) => row
                .growth
                .and_then(|it| Some(signed(it.files_per_s()?, rate)))
                .into(),
        },
    );
    let mut has_any_limit = false;
    for (kind, titles, unit, scale) in [
        (Kind::Ost, ["SOFT", "HARD"], Unit::Bytes, 1024),
        (Kind::Mdt, ["SOFT FILES", "HARD FILES"], Unit::Number, 1),
    ] {
        let has_limit = (rows.iter().filter_map(|row| report.limit(row, kind)))
            .any(|it| it.soft.or(it.hard).is_some());
        has_any_limit |= has_limit;
        let parts: [fn(Limit) -> Option<u64>; 2] = [|it| it.soft, |it| it.hard];
        for (title, part) in titles.into_iter().zip(parts) {
            let shown =
                |limit| part(limit).map_or("-".into(), |it| Value::from(it.saturating_mul(scale)));
            add(has_limit, title, unit, &|row| {
                report.limit(row, kind).map(shown).into()
            });
        }
    }
    add(has_any_limit, "QUOTA", Unit::Text, &|row| {
        quota_state(report, row).into()
    });
    table
}

fn at_least(growth: Growth) -> String {
    if growth.is_lower_bound { ">=" } else { "" }.to_owned()
}

fn signed(value: f64, show: fn(f64) -> String) -> String {
    match value {
        0.0 => "0".to_owned(),
        ..0.0 => format!("-{}", show(-value)),
        _ => format!("+{}", show(value)),
    }
}

/// Which limits the row has reached.
fn quota_state(report: &Report, row: &Row) -> String {
    let state = |what: &str, kind, used: Option<u64>| {
        let (limit, used) = (report.limit(row, kind)?, used?);
        if limit.hard.is_some_and(|hard| used >= hard) {
            return Some(format!("{what} at hard limit"));
        }
        // Writes fail on a target that has used its part, before the usage reaches the limit.
        if let Some(hard) = limit.hard.filter(|&hard| limit.granted >= hard) {
            let share = percent(used as f64 / hard as f64);
            return Some(format!(
                "{what} at {share} of hard limit, all of it granted"
            ));
        }
        limit.soft.filter(|&soft| used > soft)?;
        let left = limit.grace_end.zip(report.time);
        Some(
            match left.map(|(end, now)| end.duration_since(now).as_secs_f64()) {
                Some(..=0.0) => format!("{what} over soft limit, grace expired"),
                Some(left_s) => {
                    format!("{what} over soft limit, {} of grace left", duration(left_s))
                }
                None => format!("{what} over soft limit"),
            },
        )
    };
    let states = [
        state("space", Kind::Ost, Some(row.bytes / 1024)),
        state("files", Kind::Mdt, row.files),
    ];
    Vec::from_iter(states.into_iter().flatten()).join("; ")
}

/// One sentence for each gap.
pub fn notices(gaps: &[Gap], owner: Owner) -> Vec<String> {
    let owner = owner.name();
    let has_cause =
        (gaps.iter()).any(|it| matches!(it, Gap::Server { .. } | Gap::Parameter { .. }));
    let sentence = |gap: &Gap| match gap {
        Gap::Server {
            host,
            cause,
            remedy,
        } => format!("{host} could not be read, so its targets are not counted: {cause}; {remedy}"),
        Gap::Parameter { host, cause } => {
            format!("lctl failed on {host}: {cause}. Look at that server's kernel log.")
        }
        Gap::Limits(fs, kind) => format!(
            "The table of limits on the {} of {fs} is garbled, truncated or over 64 MiB, so they are unknown. Read it again.",
            if *kind == Kind::Mdt { "files" } else { "space" }
        ),
        Gap::SelectedOmitted => format!(
            "A recording keeps only the largest {owner}s of each target and file system, and lacks some usage of the selected ones. Read the servers for all of it."
        ),
        Gap::NewAmongLargest => format!(
            "Some {owner}s were not among the largest in the first reading. Their growth is the least that they must have added, or unknown."
        ),
        Gap::File(cause) => format!("A file was skipped: {cause}."),
        Gap::Unsupported(targets) => format!(
            "There is no accounting by {owner} on {}. The target's own file system must have that quota feature.",
            list_targets(targets)
        ),
        Gap::Damaged(targets) => format!(
            "The accounting of {} is garbled or truncated, and is not counted. Read it again.",
            list_targets(targets)
        ),
        Gap::Missing(targets) => format!(
            "The accounting of {} was not read, and is not counted.{}",
            list_targets(targets),
            if has_cause {
                ""
            } else {
                " Include every server, and check that the targets are mounted."
            }
        ),
        Gap::NoTargets(fs, Kind::Mdt) => {
            format!("No MDT of {fs} was read, so files and limits are unknown. Include its MDS.")
        }
        Gap::NoTargets(fs, Kind::Ost) => format!(
            "No OST of {fs} was read, so the space is only that on its MDTs. Include every OSS."
        ),
        Gap::TargetsChanged(fs) => format!(
            "The two readings have different targets of {fs}, so its growth is unknown. Use --by {owner},target for those that both have."
        ),
        Gap::SmallIdsOmitted => format!(
            "Only the largest {owner}s are listed, to bound the size. For another, read the servers with --filter {owner}=ID."
        ),
        Gap::LowSums => format!(
            "A recording keeps only the largest {owner}s of each target, so these sums may be too low and their growth is unknown. Use --by {owner},target."
        ),
    };
    let lines =
        |text: String| Vec::from_iter(text.lines().map(|it| printable(it).into_owned())).join("\n");
    gaps.iter().map(sentence).map(lines).collect()
}
