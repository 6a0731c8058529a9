//! Counter files: `<name> <count> samples [<unit>] <min> <max> <sum> <sumsq>`, below their times.

use crate::aligned::{self, CounterLine, Label, Labels, Window};
use crate::cursor::Cursor;

/// Clocks below this count from boot; above it they are dates (September 2001).
const FIRST_DATE_NS: u64 = 1_000_000_000 * 1_000_000_000;

pub fn is_date(time_ns: u64) -> bool {
    time_ns >= FIRST_DATE_NS
}

/// What a counter's sum measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Unit {
    /// The line has no sum.
    Count,
    Bytes,
    Micros,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counter {
    /// See [`Scanner::name`].
    pub name: u8,
    pub unit: Unit,
    pub count: u64,
    pub sum: u64,
}

/// One export's, job's or service's counters. Those at zero are left out.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Record {
    pub snapshot_ns: Option<u64>,
    /// When it was made or last cleared. 0 where Lustre doesn't say.
    pub start_ns: u64,
    pub elapsed_ns: u64,
    pub counters: Vec<Counter>,
    /// Lines that began as counters or times and could not be read.
    pub damaged_lines: u32,
}

impl Record {
    pub fn clear(&mut self) {
        self.counters.clear();
        (
            self.snapshot_ns,
            self.start_ns,
            self.elapsed_ns,
            self.damaged_lines,
        ) = (None, 0, 0, 0);
    }

    /// Without root, `lctl` of 2.17.0 prints counters under wrong names, and this is the sign.
    /// Builds whose `start_time` counts from boot have such an `elapsed_time` too, and are sound.
    pub fn is_garbled(&self) -> bool {
        is_date(self.elapsed_ns) && is_date(self.start_ns)
    }
}

/// The names of the three time lines take the first ids.
const TIME_NAMES: [&str; 3] = ["snapshot_time", "start_time", "elapsed_time"];
const SNAPSHOT: u8 = 0;
const START: u8 = 1;
const FIRST_COUNTER: u8 = 3;

/// Reads counter lines, and gives each name a small id.
#[derive(Debug, Clone)]
pub struct Scanner {
    names: Vec<Box<str>>,
    /// The names of lines that are padded as the kernel pads them.
    labels: Labels,
}

impl Default for Scanner {
    fn default() -> Self {
        Self {
            names: TIME_NAMES.map(Box::from).into(),
            labels: Labels::default(),
        }
    }
}

impl Scanner {
    pub fn name(&self, id: u8) -> &str {
        self.names.get(usize::from(id)).map_or("", |name| name)
    }

    /// Reads lines into `record` and gives what is left, from the first line that is not its own.
    /// That line may be noise: the caller skips it and calls again.
    pub fn scan<'a>(&mut self, text: &'a [u8], record: &mut Record) -> &'a [u8] {
        self.scan_as::<Samples>(text, record)
    }

    #[inline(always)]
    pub(crate) fn scan_as<'a, F: Form>(
        &mut self,
        mut text: &'a [u8],
        record: &mut Record,
    ) -> &'a [u8] {
        loop {
            while let Some(length) = self.aligned_line::<F>(text, record) {
                text = &text[length..];
            }
            // What nearly always follows is the next record.
            if matches!(text, [b'-', ..] | [b'm', b'd', b't', b'.', ..])
                || text.starts_with(b"obdfilter.")
            {
                return text;
            }
            match self.any_line::<F>(text, record) {
                Some(rest) => text = rest,
                None => return text,
            }
        }
    }

    /// Gives the line's length, or changes nothing.
    #[inline(always)]
    fn aligned_line<F: Form>(&self, text: &[u8], record: &mut Record) -> Option<usize> {
        let window: &Window = text.first_chunk()?;
        let name = self.labels.name(Label::of(window, F::COLUMN)?)?;
        if name >= FIRST_COUNTER {
            let (line, length) = F::aligned(window, text)?;
            return push(record, name, line).map(|()| length);
        }
        let (time_ns, length) = aligned::time_line(window, F::COLUMN)?;
        set_time(record, name, time_ns).map(|()| length)
    }

    /// Gives what follows the line, unless it is not the record's.
    #[inline(never)]
    fn any_line<'a, F: Form>(&mut self, text: &'a [u8], record: &mut Record) -> Option<&'a [u8]> {
        let (name, name_end) = self.name_of(text)?;
        self.learn_label::<F>(text, name, name_end);
        let mut cursor = Cursor::new(text);
        cursor.skip(name_end);
        let read = match name {
            SNAPSHOT if record.snapshot_ns.is_some() => return None,
            ..FIRST_COUNTER => {
                time_line(&mut cursor).and_then(|time_ns| set_time(record, name, time_ns))
            }
            _ => F::any(&mut cursor).and_then(|line| push(record, name, line)),
        };
        if read.is_none() {
            record.damaged_lines += 1;
            cursor = Cursor::new(text);
            cursor.line();
        }
        Some(cursor.rest())
    }

    /// Whether `line` starts a file's counters.
    pub fn is_snapshot_line(line: &[u8]) -> bool {
        line.trim_ascii_start()
            .starts_with(TIME_NAMES[0].as_bytes())
    }

    fn learn_label<F: Form>(&mut self, text: &[u8], name: u8, name_end: usize) {
        let padding = text
            .get(name_end..F::COLUMN)
            .and_then(|after| after.strip_prefix(F::AFTER_NAME));
        let is_padded = padding.is_some_and(|padding| padding.iter().all(|&byte| byte == b' '));
        if let Some(label) = text
            .first_chunk()
            .filter(|_| is_padded)
            .and_then(|window| Label::of(window, F::COLUMN))
        {
            self.labels.learn(label, name);
        }
    }

    /// A name that is known already or has `samples` on its line, and where it ends.
    fn name_of(&mut self, text: &[u8]) -> Option<(u8, usize)> {
        let is_in_name = |b: &u8| b.is_ascii_alphanumeric() || *b == b'_';
        let start = text.iter().position(|b| !matches!(b, b' ' | b'\t'))?;
        let length = text[start..]
            .iter()
            .take(48)
            .take_while(|b| is_in_name(b))
            .count();
        let end = start + length;
        if length == 0 || !matches!(text.get(end), Some(b' ' | b'\t' | b':')) {
            return None;
        }
        let id = self.id_of(&text[start..end], || {
            let line = Cursor::new(&text[end..]).line();
            [&b"samples ["[..], b"samples:"]
                .iter()
                .any(|sign| memchr::memmem::find(line, sign).is_some())
        })?;
        Some((id, end))
    }

    fn id_of(&mut self, name: &[u8], is_counter: impl Fn() -> bool) -> Option<u8> {
        if let Some(id) = self.names.iter().position(|known| known.as_bytes() == name) {
            return u8::try_from(id).ok();
        }
        let id = u8::try_from(self.names.len())
            .ok()
            .filter(|_| is_counter())?;
        self.names.push(String::from_utf8_lossy(name).into());
        Some(id)
    }
}

/// After the name: an optional colon, seconds, an optional fraction and its unit.
fn time_line(cursor: &mut Cursor) -> Option<u64> {
    cursor.skip_blanks();
    if cursor.eat(b":") {
        cursor.skip_blanks();
    }
    // An elapsed time can be negative after a clock step; it is no use then.
    let is_negative = cursor.eat(b"-");
    let seconds = cursor.digits()?.0;
    let (fraction, digits) = if cursor.eat(b".") {
        cursor.eat(b"-");
        cursor.digits()?
    } else {
        (0, 9)
    };
    let nanos = if digits == 9 && cursor.eat(b" secs.nsecs\n") {
        fraction
    } else {
        // Lustre 2.9 does not pad its microseconds: `.91844` is 0.091844 s.
        let in_micros = memchr::memmem::find(cursor.line(), b"usecs").is_some();
        let digits = if in_micros { digits.max(6) } else { digits };
        fraction.checked_mul(10u64.pow(9u32.checked_sub(digits as u32)?))?
    };
    let time_ns = seconds.checked_mul(1_000_000_000)?.checked_add(nanos)?;
    Some(if is_negative { 0 } else { time_ns })
}

/// A second `snapshot_time` is another record's.
#[inline(always)]
fn set_time(record: &mut Record, name: u8, time_ns: u64) -> Option<()> {
    match name {
        SNAPSHOT if record.snapshot_ns.is_some() => return None,
        SNAPSHOT => record.snapshot_ns = Some(time_ns),
        START => record.start_ns = time_ns,
        _ => record.elapsed_ns = time_ns,
    }
    Some(())
}

/// How a file writes a counter after its name.
pub(crate) trait Form {
    /// Where the kernel starts the figures, and what it puts between the name and the padding.
    const COLUMN: usize;
    const AFTER_NAME: &[u8];

    /// With the line's length. `window` is the start of `text`.
    fn aligned(window: &Window, text: &[u8]) -> Option<(CounterLine, usize)>;

    fn any(cursor: &mut Cursor) -> Option<CounterLine>;
}

struct Samples;

impl Form for Samples {
    const COLUMN: usize = aligned::STATS_COLUMN;
    const AFTER_NAME: &[u8] = b" ";

    #[inline(always)]
    fn aligned(window: &Window, _: &[u8]) -> Option<(CounterLine, usize)> {
        aligned::counter_line(window)
    }

    fn any(cursor: &mut Cursor) -> Option<CounterLine> {
        counter_line(cursor)
    }
}

#[inline(always)]
pub(crate) fn unit(cursor: &mut Cursor) -> Unit {
    if cursor.eat(b"usecs") || cursor.eat(b"usec") {
        Unit::Micros
    } else if cursor.eat(b"bytes") {
        Unit::Bytes
    } else {
        if !cursor.eat(b"reqs") {
            cursor.skip(
                cursor
                    .rest()
                    .iter()
                    .take_while(|b| b.is_ascii_alphabetic() || **b == b'/')
                    .count(),
            );
        }
        Unit::Other
    }
}

fn counter_line(cursor: &mut Cursor) -> Option<CounterLine> {
    let separator = |cursor: &mut Cursor| {
        if !cursor.eat(b" ") || matches!(cursor.rest().first(), Some(b' ' | b'\t')) {
            cursor.skip_blanks();
        }
    };
    cursor.skip_blanks();
    let count = cursor.number()?;
    if !cursor.eat(b" samples [") {
        cursor.skip_blanks();
        cursor.expect(b"samples")?;
        cursor.skip_blanks();
        cursor.expect(b"[")?;
    }
    let unit = unit(cursor);
    cursor.expect(b"]")?;
    let mut sum = None;
    if !cursor.eat(b"\n") {
        separator(cursor);
        if cursor.skip_number().is_some() {
            separator(cursor);
            cursor.skip_number()?;
            separator(cursor);
            sum = Some(cursor.number()?);
            // The sum of squares wraps in ordinary use, and old versions have none.
            separator(cursor);
            let _ = cursor.skip_number();
        }
        cursor.eat_line_end().then_some(())?;
    }
    Some(CounterLine { unit, count, sum })
}

#[inline(always)]
fn push(
    record: &mut Record,
    name: u8,
    CounterLine { unit, count, sum }: CounterLine,
) -> Option<()> {
    if count != 0 {
        let (unit, sum) = match sum {
            Some(sum) => (unit, sum),
            None if unit == Unit::Bytes => return None,
            None => (Unit::Count, 0),
        };
        record.counters.push(Counter {
            name,
            unit,
            count,
            sum,
        });
    }
    Some(())
}

/// A whole small file, such as `llite.*.stats`, for callers that are in no hurry.
#[derive(Debug, Clone, Default)]
pub struct Stats {
    pub record: Record,
    scanner: Scanner,
}

impl Stats {
    pub fn parse(body: &str) -> Self {
        let mut stats = Self::default();
        let mut cursor = Cursor::new(body.as_bytes());
        while !cursor.rest().is_empty() {
            cursor = Cursor::new(stats.scanner.scan(cursor.rest(), &mut stats.record));
            cursor.line();
        }
        stats
    }

    pub fn counters(&self) -> impl Iterator<Item = (&str, &Counter)> {
        self.record
            .counters
            .iter()
            .map(|counter| (self.scanner.name(counter.name), counter))
    }

    /// `None` stands for zero: Lustre prints no line then.
    pub fn get(&self, name: &str) -> Option<&Counter> {
        self.counters()
            .find(|(known, _)| *known == name)
            .map(|(_, counter)| counter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counters(body: &str) -> Vec<(String, Unit, u64, u64)> {
        Stats::parse(body)
            .counters()
            .map(|(name, c)| (name.to_owned(), c.unit, c.count, c.sum))
            .collect()
    }

    #[test]
    fn the_sum_is_the_third_number() {
        let body = "read                      2 samples [usec] 1 5 -6 18446744073709551615\n\
                    read_bytes                2 samples [bytes] 10 20 30\n\
                    noise\n\
                    \tparallel_rename_file\t7  samples [reqs]  \r\n\
                    parallel_rename_dir       8 samples [reqs]";
        let expected = [
            ("read".to_owned(), Unit::Micros, 2, -6i64 as u64),
            ("read_bytes".to_owned(), Unit::Bytes, 2, 30),
            ("parallel_rename_file".to_owned(), Unit::Count, 7, 0),
            ("parallel_rename_dir".to_owned(), Unit::Count, 8, 0),
        ];
        assert_eq!(counters(body), expected);
        // The second time round, names are known.
        assert_eq!(counters(&format!("{body}\n{body}"))[4..], expected);
    }

    #[test]
    fn a_line_that_lacks_its_sum_is_damaged() {
        for cut in [
            "write_bytes 3 samples [bytes]",
            "write_bytes 3 samples [bytes] 1 2",
            "write_bytes 3 samples [by",
            "open x samples [reqs]",
        ] {
            let stats = Stats::parse(cut);
            assert_eq!(
                (stats.record.counters.len(), stats.record.damaged_lines),
                (0, 1),
                "{cut}"
            );
        }
    }

    /// Text shorter than a window is never taken for aligned, which gives the general result.
    #[test]
    fn the_short_cut_agrees_with_the_general_reader_on_every_changed_byte() {
        type Scan = for<'a> fn(&mut Scanner, &'a [u8], &mut Record) -> &'a [u8];
        let lines: [(Scan, &str); 8] = [
            (
                Scanner::scan_job,
                "  sync:            { samples:           0, unit: usecs, min:        0, max:        0, sum:                0, sumsq:                  0 }\n",
            ),
            (
                Scanner::scan,
                "start_time                1798173130.716334236 secs.nsecs\n",
            ),
            (
                Scanner::scan,
                "write_bytes               64 samples [bytes] 1 1048576 67108864 70368744177664\n",
            ),
            (
                Scanner::scan,
                "read                      7 samples [usecs] 12 3 1234567890123456\n",
            ),
            (
                Scanner::scan,
                "ldlm_bl_callback          123456789012 samples [reqs]\n",
            ),
            (
                Scanner::scan_job,
                "  start_time:      1798173477.847760890 secs.nsecs\n",
            ),
            (
                Scanner::scan_job,
                "  open:            { samples:        5100, unit:  reqs }\n",
            ),
            (
                Scanner::scan_job,
                "  read:            { samples:           8, unit: usecs, min:    38235, max:    96134, sum:           502446, sumsq:        33842204804 }\n",
            ),
        ];
        for (scan, line) in lines {
            for (at, byte) in (0..line.len()).flat_map(|at| b"07 \n-x,".map(|byte| (at, byte))) {
                let mut changed = line.as_bytes().to_vec();
                changed[at] = byte;
                let read = |padding: usize| {
                    let (mut scanner, mut record) = (Scanner::default(), Record::default());
                    scan(
                        &mut scanner,
                        format!("{line}{:#<200}", "").as_bytes(),
                        &mut Record::default(),
                    );
                    let text = [&changed[..], b"\n", &vec![b'#'; padding]].concat();
                    let left = scan(&mut scanner, &text, &mut record).len() - padding;
                    (record, left)
                };
                assert_eq!(read(200), read(0), "{}", changed.escape_ascii());
            }
        }
    }

    #[test]
    fn times_of_every_version() {
        for (line, time_ns) in [
            (
                "snapshot_time             17.000000123 secs.nsecs\n",
                17_000_000_123,
            ),
            (
                "snapshot_time             17.91844 secs.usecs\n",
                17_091_844_000,
            ),
            ("snapshot_time:   17.25 (secs.nsecs)\n", 17_250_000_000),
            ("snapshot_time   : 17", 17_000_000_000),
        ] {
            assert_eq!(
                Stats::parse(line).record.snapshot_ns,
                Some(time_ns),
                "{line}"
            );
        }
    }
}
