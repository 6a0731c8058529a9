//! Folds names into ranges, `n[01-16,20]`, which ClusterShell and Slurm both read.

use std::collections::{BTreeMap, BTreeSet};

/// (digits, value), so that padding is kept.
type Number = (usize, u64);

/// Folds on whichever run of digits gives the fewest parts, so `n[1-4]-ib0` folds too.
pub fn fold<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<S> = names.into_iter().collect();
    (0..4)
        .map(|from_end| fold_on(&names, from_end))
        .min_by_key(|(parts, folded)| (*parts, folded.len()))
        .unwrap_or_default()
        .1
}

fn fold_on<S: AsRef<str>>(names: &[S], from_end: usize) -> (usize, String) {
    let mut groups: BTreeMap<(&str, &str), BTreeSet<Number>> = BTreeMap::new();
    let mut plain = BTreeSet::new();
    for name in names.iter().map(AsRef::as_ref) {
        match split(name, from_end) {
            Some((around, number)) => groups.entry(around).or_default().insert(number),
            None => plain.insert(name.to_owned()),
        };
    }
    plain.extend(groups.iter().map(|((before, after), numbers)| {
        let ranges = ranges(numbers);
        if numbers.len() == 1 {
            format!("{before}{ranges}{after}")
        } else {
            format!("{before}[{ranges}]{after}")
        }
    }));
    (plain.len(), Vec::from_iter(plain).join(","))
}

fn split(name: &str, from_end: usize) -> Option<((&str, &str), Number)> {
    let (mut start, mut end) = (name.len(), 0);
    for _ in 0..=from_end {
        end = name[..start].rfind(|c: char| c.is_ascii_digit())? + 1;
        start = name[..end]
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .len();
    }
    let value = name[start..end].parse().ok()?;
    Some(((&name[..start], &name[end..]), (end - start, value)))
}

fn ranges(numbers: &BTreeSet<Number>) -> String {
    // (digits of the first, first, last); a range prints every member at least that wide.
    let mut runs: Vec<(usize, u64, u64)> = Vec::new();
    for &(digits, value) in numbers {
        match runs.last_mut() {
            Some((pad, first, last))
                if last.checked_add(1) == Some(value)
                    && format!("{value:0pad$}", pad = *pad).len() == digits
                    && (digits == *pad || first.to_string().len() == *pad) =>
            {
                *last = value;
            }
            _ => runs.push((digits, value, value)),
        }
    }
    let shown = runs.iter().map(|&(pad, first, last)| {
        if first == last {
            format!("{first:0pad$}")
        } else {
            format!("{first:0pad$}-{last:0pad$}")
        }
    });
    Vec::from_iter(shown).join(",")
}

#[cfg(test)]
mod tests {
    use super::fold;

    /// The expected values are those of ClusterShell's `nodeset -f`.
    #[test]
    fn folds_as_clustershell_does() {
        for (names, folded) in [
            ("oss1 oss3 oss5 oss6 oss7", "oss[1,3,5-7]"),
            ("oss2 mds1 oss1 mds2 oss1", "mds[1-2],oss[1-2]"),
            ("oss8 oss9 oss10 oss11", "oss[8-11]"),
            ("oss098 oss099 oss100", "oss[098-100]"),
            ("oss1 oss01 oss001", "oss[1,01,001]"),
            ("oss9 oss09 oss10", "oss[9,09-10]"),
            ("oss1-ib0 oss2-ib0", "oss[1-2]-ib0"),
            ("c1 c2", "c[1-2]"),
            ("oss oss1", "oss,oss1"),
            ("192.0.2.1 192.0.2.2 192.0.2.10", "192.0.2.[1-2,10]"),
            ("", ""),
        ] {
            assert_eq!(fold(names.split_whitespace()), folded);
        }
    }
}
