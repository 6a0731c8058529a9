//! Quotas, as a client's `lfs quota` and the quota master's `qmt.*.*.glb-*` files give them.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grace {
    NotRunning,
    Running,
    /// Seconds since 1970.
    EndsAt(u64),
    Expired,
}

/// One owner's use of space (KiB) or of files. A limit of 0 is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Allowance {
    pub used: u64,
    pub soft: u64,
    pub hard: u64,
    pub grace: Grace,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// `usr`, `grp` or `prj`.
    pub kind: String,
    pub id: u64,
    pub mount: String,
    pub kibibytes: Allowance,
    pub files: Allowance,
    /// A target did not answer, so the real use may be higher.
    pub incomplete: bool,
}

/// Reads `lfs quota` without `-h` or `-q`. The `*` after a figure is ignored: 2.17 also puts it
/// on a count of files that is far below its limit.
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
        // A long path stands on a line of its own.
        words.extend(lines.next()?.split_whitespace());
    }
    let (mount, figures) = words.split_last_chunk::<8>()?;
    Some(Report {
        kind: title.split(' ').next()?.to_owned(),
        id,
        mount: mount.join(" "),
        kibibytes: allowance(figures.first_chunk()?)?,
        files: allowance(figures.last_chunk()?)?,
        incomplete: figures.iter().any(|figure| figure.starts_with('[')),
    })
}

fn allowance([used, soft, hard, grace]: &[&str; 4]) -> Option<Allowance> {
    let figure = |word: &str| word.trim_matches(['[', ']', '*']).parse().ok();
    Some(Allowance {
        used: figure(used)?,
        soft: figure(soft)?,
        hard: figure(hard)?,
        grace: match *grace {
            "-" => Grace::NotRunning,
            "none" | "expired" => Grace::Expired,
            _ => Grace::Running,
        },
    })
}

/// The time field holds flags above this many bits.
const GRACE_BITS: u32 = 48;
const FLAG_DEFAULT_LIMITS: u64 = 1;

/// Reads a `glb-*` file. `used` is what the master has granted to the targets, which is a little
/// more than is in use. Id 0 is left out: it holds the default limits and the grace period.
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
    fn a_long_path_and_a_silent_target() {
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
