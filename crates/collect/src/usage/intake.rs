//! Parses a stream of `lctl get_param` output into readings. It holds one target's table at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use lltop_lustre::accounting::{Table, Unusable};
use lltop_lustre::name::TargetName;
use lltop_lustre::quota::{self, Allowance, Grace};
use lltop_lustre::{param, pools};
use lltop_model::target::{Kind, Target};
use lltop_model::usage::{Amount, Gap, Limit, LimitTable, Owner, Quotas, Reading};

use super::commands::quota_type;

/// The limits of about 600,000 ids. A longer table is not shown.
const MAX_LIMITS_BYTES: usize = 64 << 20;

/// Which part of the accounting is kept.
#[derive(Clone)]
pub struct Wanted {
    /// The kind of owner.
    pub owner: Owner,
    /// Whether a target counts.
    pub keeps: Arc<dyn Fn(&Target) -> bool + Send + Sync>,
    /// Only these ids count, if they are given.
    pub ids: Option<BTreeSet<u32>>,
    /// How many of each target's ids are kept beside the sums.
    pub ids_per_target: usize,
    /// The pool whose limits are read, in place of the file system's.
    pub pool: Option<String>,
}

/// One reading, with its limits and with what it lacks.
#[derive(Debug)]
pub struct Collected {
    /// The usage.
    pub reading: Reading,
    /// The limits.
    pub quotas: Quotas,
    /// The servers and files that could not be read.
    pub gaps: Vec<Gap>,
    unusable: BTreeMap<Target, Unusable>,
    /// The OSTs of the wanted pool.
    pub(super) pool_members: BTreeSet<Target>,
}

impl Collected {
    /// A reading of which nothing else is known.
    pub fn of(reading: Reading) -> Self {
        Self {
            reading,
            quotas: Quotas::new(),
            gaps: Vec::new(),
            unusable: BTreeMap::new(),
            pool_members: BTreeSet::new(),
        }
    }

    /// Returns false if new targets were [left out](Reading::merge).
    pub(super) fn merge(&mut self, other: Self) -> bool {
        self.gaps.extend(other.gaps);
        self.quotas.extend(other.quotas);
        self.unusable.extend(other.unusable);
        self.pool_members.extend(other.pool_members);
        self.reading.merge(other.reading)
    }

    /// The servers, files and targets that are missing from the reading.
    pub fn all_gaps(&self) -> Vec<Gap> {
        let group = |cause: Option<Unusable>, gap: fn(Vec<Target>) -> Gap| {
            let missing = self
                .reading
                .missing()
                .filter(|it| self.unusable.get(*it).copied() == cause);
            Some(Vec::from_iter(missing.cloned()))
                .filter(|it| !it.is_empty())
                .map(gap)
        };
        let of_targets = [
            group(Some(Unusable::Unsupported), Gap::Unsupported),
            group(Some(Unusable::Damaged), Gap::Damaged),
            group(None, Gap::Missing),
        ];
        self.gaps
            .iter()
            .cloned()
            .chain(of_targets.into_iter().flatten())
            .collect()
    }
}

/// Where the tables of one kind of owner go.
pub(crate) struct Sums {
    wanted: Wanted,
    pub collected: Collected,
    /// A target that was reported again with different values.
    pub repeated: Option<Target>,
    /// Such a target, if one host's text has both tables under the same name.
    pub read_twice: Option<Target>,
}

impl Sums {
    pub fn new(wanted: Wanted) -> Self {
        let mut reading = Reading::new(wanted.owner, wanted.ids_per_target);
        reading.selected.clone_from(&wanted.ids);
        Self {
            collected: Collected::of(reading),
            wanted,
            repeated: None,
            read_twice: None,
        }
    }

    fn expect(&mut self, target: &Target) {
        if (self.wanted.keeps)(target) {
            self.collected.reading.expected.insert(target.clone());
        }
    }

    fn add_table(&mut self, target: Target, time: Option<Timestamp>, table: Table, is_again: bool) {
        let mut records = match table.finish() {
            Ok(records) => records,
            Err(cause) => {
                self.collected.unusable.insert(target, cause);
                return;
            }
        };
        if let Some(ids) = &self.wanted.ids {
            records.retain(|it| ids.contains(&it.id));
        }
        if let Some(first) = self.collected.reading.targets.get(&target) {
            let kib = records.iter().map(|it| it.kib).fold(0, u64::saturating_add);
            let inodes = records
                .iter()
                .map(|it| it.inodes)
                .fold(0, u64::saturating_add);
            if (Amount { kib, inodes }) != first.total {
                if is_again {
                    self.read_twice = Some(target.clone());
                }
                self.repeated = Some(target);
            }
            return;
        }
        let ids = records.into_iter().map(|it| {
            (
                it.id,
                Amount {
                    kib: it.kib,
                    inodes: it.inodes,
                },
            )
        });
        self.collected.reading.add(target, time, ids.collect());
    }
}

/// The parameter whose lines are arriving. The numbers are positions among the [`Sums`].
#[derive(Default)]
enum Open {
    /// No parameter has begun.
    #[default]
    Preamble,
    Other,
    Accounting(usize, Target, Table),
    Limits(usize, (Arc<str>, Kind), Vec<u8>),
    Pool(usize),
    /// The `active` flag of an MDT's connection to another target, as in `fs-OST0000-osc-MDT0000`.
    Connection(Target),
}

/// The parser of one host's text.
#[derive(Default)]
pub(crate) struct HostIntake {
    open: Open,
    /// The names of the accounting tables so far, and whether the open one was among them.
    names: BTreeSet<String>,
    is_again: bool,
    /// The time that the tables get. Unless it is set, it is the first date in the text.
    pub time: Option<Timestamp>,
}

impl HostIntake {
    /// Takes whole lines.
    pub fn feed(&mut self, mut text: &[u8], sums: &mut [Sums]) {
        loop {
            if let Open::Accounting(_, _, table) = &mut self.open {
                text = table.take_aligned(text);
            }
            if text.is_empty() {
                return;
            }
            let end = memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1);
            let mut line = &text[..end];
            text = &text[end..];
            if let Some((name, value)) = param::header(line) {
                self.close(sums);
                (self.open, line) = (open(name, sums).unwrap_or(Open::Other), value);
                self.is_again = matches!(self.open, Open::Accounting(..))
                    && !self.names.insert(name.to_owned());
            }
            self.line(line, sums);
        }
    }

    fn line(&mut self, line: &[u8], sums: &mut [Sums]) {
        match &mut self.open {
            Open::Accounting(_, _, table) => table.line(line),
            Open::Limits(_, _, text) if text.len() > MAX_LIMITS_BYTES => {}
            Open::Limits(_, _, text) => text.extend_from_slice(line),
            Open::Pool(at) => {
                let line = String::from_utf8_lossy(line);
                let members = pools::parse_members(&line).map(Target::new);
                sums[*at].collected.pool_members.extend(members);
            }
            Open::Connection(target) if line.trim_ascii() == b"1" => {
                sums.iter_mut().for_each(|it| it.expect(target))
            }
            Open::Connection(_) => {}
            Open::Preamble => self.time = self.time.or_else(|| date(line)),
            Open::Other => {
                self.time = self
                    .time
                    .or_else(|| date(line.strip_prefix(b"snapshot_time")?))
            }
        }
    }

    /// Ends the parameter that is open. Call it at the end of the text.
    pub fn close(&mut self, sums: &mut [Sums]) {
        match std::mem::take(&mut self.open) {
            Open::Accounting(at, target, table) => {
                sums[at].add_table(target, self.time, table, self.is_again)
            }
            Open::Limits(at, key, text) => {
                let collected = &mut sums[at].collected;
                match limit_table(&text) {
                    Some(table) => collected.quotas.extend([(key, table)]),
                    None => collected.gaps.push(Gap::Limits(key.0, key.1)),
                }
            }
            _ => {}
        }
    }
}

fn open(name: &str, sums: &mut [Sums]) -> Option<Open> {
    let target = |name: &str| TargetName::parse(name).map(|_| Target::new(name));
    let (module, rest) = name.split_once('.')?;
    let (device, file) = rest.split_once('.')?;
    match module {
        "osp" if file == "active" => Some(Open::Connection(target(device.rsplit_once("-os")?.0)?)),
        "lod" => {
            let pool = file.strip_prefix("pools.")?;
            sums.iter()
                .position(|it| it.wanted.pool.as_deref() == Some(pool))
                .map(Open::Pool)
        }
        "qmt" => {
            let (resource, of_type) = file.rsplit_once(".glb-")?;
            let at = sums
                .iter()
                .position(|it| quota_type(it.wanted.owner) == of_type)?;
            let (resource, pool) = resource.split_once('-')?;
            let kind = if resource == "md" {
                Kind::Mdt
            } else {
                Kind::Ost
            };
            let key = (device.rsplit_once("-QMT")?.0.into(), kind);
            let is_wanted = pool == sums[at].wanted.pool.as_deref().unwrap_or("0x0");
            is_wanted.then(|| Open::Limits(at, key, Vec::new()))
        }
        _ if module.starts_with("osd-") => {
            let target = target(device)?;
            sums.iter_mut().for_each(|it| it.expect(&target));
            let (_, owner) = file.strip_prefix("quota_slave")?.split_once(".acct_")?;
            let at = sums.iter().position(|it| it.wanted.owner.name() == owner)?;
            (sums[at].wanted.keeps)(&target).then(|| Open::Accounting(at, target, Table::default()))
        }
        _ => None,
    }
}

/// The time in a line of `date +%s.%N`, or after `snapshot_time`. An uptime is not a date.
fn date(text: &[u8]) -> Option<Timestamp> {
    let word = std::str::from_utf8(text).ok()?.split_whitespace().next()?;
    let seconds = word
        .parse::<f64>()
        .ok()
        .filter(|it| (1e9..1e10).contains(it))?;
    Timestamp::from_millisecond(f64::round(seconds * 1e3) as i64).ok()
}

fn limit_table(bytes: &[u8]) -> Option<LimitTable> {
    let text = &String::from_utf8_lossy(bytes);
    if bytes.len() > MAX_LIMITS_BYTES || !quota::has_whole_grants(text) {
        return None;
    }
    let limit = |it: Allowance| Limit {
        soft: Some(it.soft).filter(|&soft| soft > 0),
        hard: Some(it.hard).filter(|&hard| hard > 0),
        granted: it.used,
        grace_end: match it.grace {
            Grace::EndsAt(end) => Timestamp::from_second(end.cast_signed()).ok(),
            _ => None,
        },
    };
    let ids = quota::parse_grants(text).into_iter();
    Some(LimitTable {
        default: limit(quota::parse_default_limits(text)?),
        ids: ids
            .filter_map(|(id, it)| Some((id.try_into().ok()?, limit(it))))
            .collect(),
    })
}
