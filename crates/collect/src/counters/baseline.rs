//! The last counters of one file of one target: a row for each client or job.
//!
//! A response is staged beside the baseline and changes nothing until it is committed.

mod sparse;

use lltop_lustre::stats::{Ending, Record};

use super::delay::Delay;
use super::increase::{Gain, PreviousReading, increase, is_before};
use super::keys::Keys;
use super::packed;
use super::timeline::{Position, Times};

/// A read can skip a record that still exists, so a missing one is kept for this many responses.
pub(super) const RESPONSES_KEPT: u8 = 3;

#[derive(Debug, Clone, Copy, Default)]
struct Row {
    /// The offset of its packed record in the arena. A length of 0 means no record.
    at: u32,
    length: u16,
    missed_responses: u8,
    state: RowState,
    /// Its position in the staged response.
    mark: Position,
    /// When it was read, in seconds after the base time of the last response. It is negative if
    /// that response lacked it.
    delay_s: f32,
    is_rough: bool,
}

impl Row {
    fn delay(self) -> Delay {
        Delay {
            seconds: self.delay_s,
            is_rough: self.is_rough,
        }
    }

    fn set_delay(&mut self, delay: Delay) {
        (self.delay_s, self.is_rough) = (delay.seconds, delay.is_rough);
    }
}

/// The state of a row in the staged response.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum RowState {
    #[default]
    None,
    Read,
    Damaged,
    /// The filter reported that the server no longer has it.
    Gone,
}

#[derive(Debug, Clone, Copy)]
struct Staged {
    row: u32,
    at: u32,
    length: u16,
    /// A job's last activity in seconds, or 0.
    active_s: u32,
}

#[derive(Debug, Default)]
pub(super) struct Baseline {
    rows: Vec<Row>,
    arena: Vec<u8>,
    committed_bytes: usize,
    /// Rows that differ from the baseline.
    staged: Vec<Staged>,
    staged_records: usize,
    /// Rows that were damaged when first seen, so their counts at that time are unknown.
    unknown: Vec<u32>,
    /// How many staged rows come before the last known record in the text.
    staged_before_tail: usize,
    /// The staged response came through the filter, so the rows that it leaves out are unchanged.
    lists_only_changes: bool,
}

/// How one response relates to the one before it.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    /// `None` for a first response, which gives no increases.
    pub earlier: Option<PreviousReading>,
    /// The last response's list ended with a saved file, and may have been cut there.
    pub was_open_ended: bool,
    /// The seconds between the two base times.
    pub span_s: f32,
    pub clock_ns: Option<u64>,
    pub base_ns: Option<i128>,
    pub times: &'a Times,
}

/// One record's increase.
pub(super) struct RecordIncrease<'a> {
    pub row: usize,
    pub record: &'a Record,
    pub origin: BaselineOrigin,
    /// The delay of its previous reading. `None` if it started counting after the last response.
    pub then: Option<Delay>,
    pub now: Delay,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BaselineOrigin {
    Known,
    New,
    /// Two whole responses in a row lacked it.
    Likely,
    /// The last response lacked it, and nothing shows whether it existed then.
    Unproven,
    /// The same, and it lies where the last reading may have been cut off.
    PastTheEnd,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Losses {
    /// Traffic may have gone uncounted.
    pub has_gap: bool,
    /// A record of the last response is gone.
    pub has_vanished: bool,
    pub damaged: u64,
}

impl Baseline {
    /// How many records the staged response has.
    pub fn staged_records(&self) -> usize {
        self.staged_records
    }

    /// How many of them differ from the baseline.
    pub fn changes(&self) -> usize {
        self.staged.len()
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// Whether the staged response has this row.
    #[inline]
    pub fn has_seen(&self, row: usize) -> bool {
        self.rows
            .get(row)
            .is_some_and(|row| row.state != RowState::None)
    }

    /// Whether the staged response has a record that the last lacked, though it existed at `clock_ns`.
    pub fn has_old_newcomer(&self, clock_ns: u64) -> bool {
        let has_returned = |row: &Row| row.missed_responses > 0 && row.state == RowState::Read;
        if self.rows.iter().any(has_returned) {
            return true;
        }
        let mut record = Record::default();
        let is_newcomer = |staged: &&Staged| self.rows[staged.row as usize].length == 0;
        self.staged.iter().filter(is_newcomer).any(|staged| {
            packed::unpack(bytes(&self.arena, staged.at, staged.length), &mut record);
            is_before(record.start_ns, Some(clock_ns)) == Some(true)
        })
    }

    /// The staged jobs whose last activity is less than `seconds` before that of the newest.
    pub fn recently_active(&self, seconds: u32) -> impl Iterator<Item = usize> {
        let newest_s = self.staged.iter().map(|it| it.active_s).max().unwrap_or(0);
        let is_recent = move |it: &&Staged| newest_s - it.active_s < seconds;
        self.staged
            .iter()
            .filter(is_recent)
            .map(|it| it.row as usize)
    }

    /// Stages a record; a duplicate is ignored. `active_ns` is a job's last activity.
    #[inline]
    pub fn stage(
        &mut self,
        row: usize,
        record: &Record,
        active_ns: Option<u64>,
        mark: Position,
        scratch: &mut Vec<u8>,
    ) {
        if row >= self.rows.len() {
            self.rows.resize(row + 1, Row::default());
        }
        let known = &mut self.rows[row];
        if known.state != RowState::None {
            return;
        }
        self.staged_records += 1;
        let packed = packed::pack(record, scratch);
        let place = u32::try_from(self.arena.len())
            .ok()
            .zip(u16::try_from(packed.len()).ok());
        let Some((at, length)) = place.filter(|_| record.damaged_lines == 0) else {
            known.state = RowState::Damaged;
            return;
        };
        (known.state, known.mark) = (RowState::Read, mark);
        if bytes(&self.arena, known.at, known.length) != packed {
            self.arena.extend_from_slice(packed);
            let active_s = active_ns
                .and_then(|time_ns| u32::try_from(time_ns / 1_000_000_000).ok())
                .unwrap_or(0);
            self.staged.push(Staged {
                row: row as u32,
                at,
                length,
                active_s,
            });
        }
        if known.length > 0 {
            self.staged_before_tail = self.staged.len();
        }
    }

    pub fn abandon(&mut self) {
        if !std::mem::take(&mut self.lists_only_changes) && self.staged_records == 0 {
            return;
        }
        self.staged_before_tail = 0;
        self.arena.truncate(self.committed_bytes);
        (self.staged, self.staged_records) = (Vec::new(), 0);
        self.rows
            .iter_mut()
            .for_each(|row| row.state = RowState::None);
    }

    /// Whether the staged list ends in a record whose `start_time` is later than `clock_ns`.
    fn ends_in_new_record(&self, clock_ns: Option<u64>) -> bool {
        let mut record = Record::default();
        self.staged.get(self.staged_before_tail).is_some_and(|it| {
            packed::unpack(bytes(&self.arena, it.at, it.length), &mut record);
            is_before(record.start_ns, clock_ns) == Some(false)
        })
    }

    /// The sum of the staged records. Its `start_ns` is the earliest of theirs.
    pub fn staged_total(&self) -> Record {
        let (mut total, mut record) = (Record::default(), Record::default());
        for staged in &self.staged {
            packed::unpack(bytes(&self.arena, staged.at, staged.length), &mut record);
            if total.start_ns == 0 || (1..total.start_ns).contains(&record.start_ns) {
                total.start_ns = record.start_ns;
            }
            for counter in &record.counters {
                match total.counters.iter_mut().find(|it| it.name == counter.name) {
                    Some(sum) => {
                        sum.count = sum.count.saturating_add(counter.count);
                        sum.sum = sum.sum.saturating_add(counter.sum);
                    }
                    None => total.counters.push(*counter),
                }
            }
        }
        total
    }

    /// Makes the staged response the baseline, and passes each increase to `gained`.
    pub fn commit(&mut self, step: Step, mut gained: impl FnMut(RecordIncrease)) -> Losses {
        let mut losses = Losses::default();
        let (mut old, mut new) = (Record::default(), Record::default());
        let has_grown = self.ends_in_new_record(step.earlier.and_then(|it| it.clock_ns));
        for (place, staged) in std::mem::take(&mut self.staged).into_iter().enumerate() {
            let row = &mut self.rows[staged.row as usize];
            if let Some(earlier) = step.earlier {
                packed::unpack(bytes(&self.arena, row.at, row.length), &mut old);
                packed::unpack(bytes(&self.arena, staged.at, staged.length), &mut new);
                new.snapshot_ns = step.clock_ns;
                let active_ns =
                    (staged.active_s > 0).then(|| u64::from(staged.active_s) * 1_000_000_000);
                let had_counts = !new.counters.is_empty();
                let was_unreadable = self.unknown.binary_search(&staged.row).is_ok();
                let is_followed_now = old.ending == Ending::Last && new.ending == Ending::Whole;
                let gain = increase(
                    Some(&old).filter(|_| row.length > 0),
                    &mut new,
                    active_ns,
                    PreviousReading {
                        was_whole: !was_unreadable,
                        seems_cut: earlier.seems_cut || (is_followed_now && !has_grown),
                        ..earlier
                    },
                );
                let origin = match gain {
                    Gain::New if is_before(new.start_ns, earlier.clock_ns).is_some() => {
                        BaselineOrigin::New
                    }
                    Gain::New if step.was_open_ended && place >= self.staged_before_tail => {
                        BaselineOrigin::PastTheEnd
                    }
                    Gain::New if earlier.was_whole => BaselineOrigin::Likely,
                    Gain::New => BaselineOrigin::Unproven,
                    _ => BaselineOrigin::Known,
                };
                let was_missed = row.missed_responses > 0;
                losses.has_gap |= match gain {
                    Gain::Unbroken | Gain::New => false,
                    // A job that expired and came back has lost nothing.
                    Gain::Reset => !was_missed,
                    Gain::Baseline => had_counts,
                    Gain::Damaged | Gain::Shortened => true,
                };
                // If the damage persists, it is accepted as the record's real state.
                if gain.is_damage() && !was_missed {
                    losses.damaged += 1;
                    row.state = RowState::Damaged;
                    continue;
                }
                if new.ending == Ending::Short {
                    let at = staged.at as usize;
                    packed::mark_short(&mut self.arena[at..at + usize::from(staged.length)]);
                }
                let is_continued = matches!(gain, Gain::Unbroken | Gain::Shortened);
                gained(RecordIncrease {
                    row: staged.row as usize,
                    record: &new,
                    origin,
                    then: (is_continued || (row.length > 0 && !was_missed)).then(|| row.delay()),
                    now: step.times.delay(row.mark, step.base_ns),
                });
            }
            (row.at, row.length) = (staged.at, staged.length);
        }
        self.age_rows(step, &mut losses);
        losses
    }

    fn age_rows(&mut self, step: Step, losses: &mut Losses) {
        let lists_only_changes = std::mem::take(&mut self.lists_only_changes);
        let is_unlisted = |row: &u32| self.rows[*row as usize].state == RowState::None;
        self.unknown
            .retain(|row| lists_only_changes && is_unlisted(row));
        let mut live_bytes = 0;
        for (row, id) in self.rows.iter_mut().zip(0..) {
            match std::mem::take(&mut row.state) {
                RowState::Read => {
                    row.missed_responses = 0;
                    row.set_delay(step.times.delay(row.mark, step.base_ns));
                }
                // It was unchanged from its last reading to this one, and the base time lies
                // between them.
                RowState::None if lists_only_changes && row.missed_responses == 0 => {
                    row.set_delay(Delay::default());
                }
                RowState::Damaged if row.length == 0 => {
                    losses.has_gap = true;
                    self.unknown.push(id);
                }
                RowState::Damaged => {
                    losses.has_gap = true;
                    row.missed_responses = 1;
                    row.delay_s -= step.span_s;
                }
                _ if row.length == 0 || row.missed_responses == RESPONSES_KEPT => {
                    *row = Row::default()
                }
                RowState::None | RowState::Gone => {
                    losses.has_vanished |= row.missed_responses == 0;
                    row.missed_responses += 1;
                    row.delay_s -= step.span_s;
                }
            }
            live_bytes += usize::from(row.length);
        }
        self.unknown.sort_unstable();
        self.staged_before_tail = 0;
        if self.arena.len() > live_bytes + live_bytes / 4 + 4096 {
            let mut arena = Vec::with_capacity(live_bytes + live_bytes / 2);
            for row in &mut self.rows {
                let record = bytes(&self.arena, row.at, row.length);
                row.at = arena.len() as u32;
                arena.extend_from_slice(record);
            }
            self.arena = arena;
        }
        (self.committed_bytes, self.staged_records) = (self.arena.len(), 0);
    }

    /// Frees the keys of removed rows once there are many, because new job ids keep appearing.
    pub fn forget_expired(&mut self, keys: &mut Keys) {
        let live = self.rows.iter().filter(|row| row.length > 0).count() + self.unknown.len();
        if keys.len() > live + live / 4 + 64 {
            let mut kept = vec![false; keys.len()];
            self.mark_in_use(&mut kept);
            self.retain(&kept);
            keys.retain(&kept);
        }
    }

    /// Whether the last response lacked this row, although an earlier one had it.
    pub fn is_missed(&self, row: usize) -> bool {
        self.rows
            .get(row)
            .is_some_and(|row| row.missed_responses > 0)
    }

    /// Sets `in_use` for each row that has a record or was damaged. It must have an entry for every
    /// key.
    pub fn mark_in_use(&self, in_use: &mut [bool]) {
        for (row, is_in_use) in self.rows.iter().zip(&mut *in_use) {
            *is_in_use |= row.length > 0;
        }
        for &row in &self.unknown {
            in_use[row as usize] = true;
        }
    }

    /// Renumbers the rows as [`Keys::retain`] renumbers their keys. Nothing may be staged.
    pub fn retain(&mut self, kept: &[bool]) {
        let old_ids = (0u32..).zip(kept).filter(|(_, is_kept)| **is_kept);
        let mut moves = old_ids.map(|(old, _)| old).zip(0..);
        for row in &mut self.unknown {
            *row = moves
                .find(|(old, _)| old == row)
                .map_or(*row, |(_, new)| new);
        }
        let mut kept = kept.iter();
        self.rows.retain(|_| kept.next() == Some(&true));
    }
}

#[inline]
fn bytes(arena: &[u8], at: u32, length: u16) -> &[u8] {
    &arena[at as usize..at as usize + usize::from(length)]
}
