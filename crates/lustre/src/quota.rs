//! Parses quotas from a client's `lfs quota` and from the quota master's `qmt.*.*.glb-*` files.

/// The state of the grace period, which starts when usage exceeds the soft limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grace {
    /// No grace period has started.
    NotRunning,
    /// The grace period is running, and its end was not parsed.
    Running,
    /// The grace period ends, or has ended, at this Unix time.
    EndsAt(u64),
    /// The grace period is over, so the soft limit is enforced.
    Expired,
}

/// The usage and limits of one user, group or project, either in KiB or in files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Allowance {
    /// The amount in use.
    pub used: u64,
    /// The soft limit, or 0 for none.
    pub soft: u64,
    /// The hard limit, or 0 for none.
    pub hard: u64,
    /// The state of the soft limit's grace period.
    pub grace: Grace,
}

/// What `lfs quota` prints for one user, group or project on one mount.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// `usr`, `grp` or `prj`.
    pub kind: String,
    /// The numeric user, group or project ID.
    pub id: u64,
    /// The mount point.
    pub mount: String,
    /// The usage and limits of space, in KiB.
    pub kibibytes: Allowance,
    /// The usage and limits of inodes.
    pub files: Allowance,
    /// A target did not respond, so the real usage may be higher.
    pub incomplete: bool,
}

/// Parses `lfs quota` without `-h` or `-q`. The `*` after a value is ignored, because 2.17 also
/// prints it after a file count that is far below its limit.
pub fn parse_reports(text: &str) -> Vec<Report> {
    text.split("Disk quotas for ")
        .skip(1)
        .filter_map(report)
        .collect()
}

fn report(text: &str) -> Option<Report> {
    let mut lines = text.lines();
    let title = lines.next()?;
    let id = title
        .trim_end()
        .strip_suffix("):")?
        .rsplit(' ')
        .next()?
        .parse()
        .ok()?;
    let mut lines = lines.skip_while(|line| !line.trim_start().starts_with('/'));
    let mut words: Vec<&str> = lines.next()?.split_whitespace().collect();
    if words.len() < 9 {
        // A long path is printed on a line of its own.
        words.extend(lines.next()?.split_whitespace());
    }
    let (mount, values) = words.split_last_chunk::<8>()?;
    Some(Report {
        kind: title.split(' ').next()?.to_owned(),
        id,
        mount: mount.join(" "),
        kibibytes: allowance(values.first_chunk()?)?,
        files: allowance(values.last_chunk()?)?,
        incomplete: values.iter().any(|value| value.starts_with('[')),
    })
}

fn allowance([used, soft, hard, grace]: &[&str; 4]) -> Option<Allowance> {
    let value = |word: &str| word.trim_matches(['[', ']', '*']).parse().ok();
    Some(Allowance {
        used: value(used)?,
        soft: value(soft)?,
        hard: value(hard)?,
        grace: match *grace {
            "-" => Grace::NotRunning,
            "none" | "expired" => Grace::Expired,
            _ => Grace::Running,
        },
    })
}

/// The low bits of the `time` field are the end of the grace period. The rest are flags.
const GRACE_BITS: u32 = 48;
const FLAG_DEFAULT_LIMITS: u64 = 1;

/// Parses a `glb-*` file into IDs and their limits.
///
/// `used` is the amount that the master has granted to the targets, which is slightly more than is
/// in use. ID 0 is omitted, because it holds the default limits and the grace period.
pub fn parse_grants(text: &str) -> Vec<(u64, Allowance)> {
    let mut defaults = (0, 0);
    let mut grants = Vec::new();
    for (id, [hard, soft, used, time]) in text.split("- id:").skip(1).filter_map(grant) {
        if id == 0 {
            defaults = (soft, hard);
            continue;
        }
        let uses_defaults = (time >> GRACE_BITS) & FLAG_DEFAULT_LIMITS != 0;
        let (soft, hard) = if uses_defaults {
            defaults
        } else {
            (soft, hard)
        };
        let grace = match time & ((1 << GRACE_BITS) - 1) {
            0 => Grace::NotRunning,
            end => Grace::EndsAt(end),
        };
        grants.push((
            id,
            Allowance {
                used,
                soft,
                hard,
                grace,
            },
        ));
    }
    grants
}

/// The limits in a `glb-*` file that apply to an ID without a record of its own. `None` if the text
/// lacks them.
pub fn parse_default_limits(text: &str) -> Option<Allowance> {
    let mut grants = text.split("- id:").skip(1).filter_map(grant);
    let (_, [hard, soft, ..]) = grants.find(|(id, _)| *id == 0)?;
    Some(Allowance {
        used: 0,
        soft,
        hard,
        grace: Grace::NotRunning,
    })
}

/// Whether every record of a `glb-*` file is whole. An ID whose record is not would seem to have
/// the default limits.
pub fn has_whole_grants(text: &str) -> bool {
    let is_cut_id = |line: &str| !line.is_empty() && "- id:".starts_with(line);
    // Two `limits` in one record mean that the line of an ID is lost.
    let is_whole = |record: &str| grant(record).is_some() && record.matches("limits:").count() == 1;
    text.split("- id:").skip(1).all(is_whole) && !text.lines().map(str::trim).any(is_cut_id)
}

fn grant(record: &str) -> Option<(u64, [u64; 4])> {
    let number_after = |key: &str| {
        let (_, rest) = record.split_once(key)?;
        rest.split_once([',', '}'])?.0.trim().parse().ok()
    };
    let id = record.split_whitespace().next()?.parse().ok()?;
    let [hard, soft, granted, time] = ["hard:", "soft:", "granted:", "time:"].map(number_after);
    Some((id, [hard?, soft?, granted?, time?]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_versions_of_the_lab() {
        for version in ["2.15.8", "2.17.0"] {
            let path = format!("lab/{version}/11-client-layouts/00/c1/quota_v.txt");
            let path = lltop_testkit::fixture(&path);
            let reports = parse_reports(&std::fs::read_to_string(path).unwrap());
            let [
                Report {
                    id: 1000,
                    kibibytes,
                    files,
                    ..
                },
            ] = reports[..]
            else {
                panic!("{reports:?}")
            };
            assert_eq!(
                (kibibytes.used, kibibytes.soft, kibibytes.hard),
                (31804, 10240, 512_000)
            );
            assert_eq!(
                (kibibytes.grace, files.grace),
                (Grace::Running, Grace::NotRunning)
            );
            assert_eq!((files.used, files.soft, files.hard), (47, 1000, 2000));
        }
    }

    #[test]
    fn a_long_path_and_an_unresponsive_target() {
        let reports = parse_reports(
            "Disk quotas for grp staff (gid 50):\n Filesystem kbytes quota limit grace files \
             quota limit grace\n/lustre/a long/path\n  [900]* 500 1000 none 3 0 0 -\n",
        );
        let report = &reports[0];
        assert_eq!(
            (&*report.kind, &*report.mount),
            ("grp", "/lustre/a long/path")
        );
        assert_eq!(
            (report.kibibytes.used, report.kibibytes.grace),
            (900, Grace::Expired)
        );
        assert!(report.incomplete);
    }

    #[test]
    fn default_limits_come_from_id_0() {
        let grants = parse_grants(
            "global_pool0_dt_usr
- id:      0
  limits:  { hard: 2000, soft: 1000, granted: 0, time: 604800 }
- id:      7
  limits:  { hard: 0, soft: 0, granted: 1500, time: 281476774710656 }
",
        );
        let grace = Grace::EndsAt(1_798_000_000);
        assert_eq!(
            grants,
            [(
                7,
                Allowance {
                    used: 1500,
                    soft: 1000,
                    hard: 2000,
                    grace
                }
            )]
        );
    }
}
