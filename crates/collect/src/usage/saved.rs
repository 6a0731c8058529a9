//! Reads the accounting in one reading of saved text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use lltop_model::target::Target;
use lltop_model::usage::Gap;

use super::intake::{Collected, HostIntake, Sums, Wanted};
use crate::replay::{Error, file, layout};

/// The OSTs of the wanted pool.
pub fn read_saved_pool(reading: &Path, wanted: &Wanted) -> Result<BTreeSet<Target>, Error> {
    let no_tables = Wanted {
        keeps: Arc::new(|_| false),
        ..wanted.clone()
    };
    Ok(read_saved(reading, &no_tables)?.pool_members)
}

/// `reading` is a file, or a directory with an entry for each server.
pub fn read_saved(reading: &Path, wanted: &Wanted) -> Result<Collected, Error> {
    let mut sums = [Sums::new(wanted.clone())];
    let (mut skipped, mut servers) = (Vec::new(), BTreeMap::<Target, Arc<str>>::new());
    let mut latest = None;
    for source in layout::sources(reading, false)? {
        let mut time = None;
        for path in &source.files {
            let mut hosts = BTreeMap::<String, HostIntake>::new();
            let skip = |cause: String| skipped.push(Gap::File(cause));
            file::read_part(path, reading, skip, |piece| {
                let host = piece.host.unwrap_or_default().to_owned();
                hosts.entry(host).or_default().feed(piece.lines, &mut sums);
                Ok(())
            })?;
            for intake in hosts.values_mut() {
                intake.close(&mut sums);
                time = time.or(intake.time);
            }
        }
        let [
            Sums {
                collected,
                repeated,
                read_twice,
                ..
            },
        ] = &mut sums;
        if let Some(target) = read_twice.take() {
            return Err(Error::Joined(reading.to_owned(), target));
        }
        // One server prints a table under several names, and may change it in between.
        if let Some((target, first)) = repeated.take().and_then(|it| servers.remove_entry(&it)) {
            return Err(Error::Twice {
                path: reading.to_owned(),
                target,
                first,
                second: source.server,
            });
        }
        for (target, usage) in &mut collected.reading.targets {
            if !servers.contains_key(target) {
                servers.insert(target.clone(), source.server.clone());
                usage.time = usage.time.or(time);
            }
        }
        latest = latest.max(time);
    }
    let [Sums { mut collected, .. }] = sums;
    (collected.reading.targets.values_mut()).for_each(|it| it.time = it.time.or(latest));
    collected.gaps.extend(skipped);
    Ok(collected)
}
