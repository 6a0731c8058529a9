//! One operand of a node set: a name with ranges in brackets.

use super::error::Problem;
use super::limits::{MAX_HOSTS, MAX_NAME_BYTES};

struct Range {
    first: u64,
    last: u64,
    step: u64,
    width: usize,
}

impl Range {
    fn parse(text: &str) -> Result<Self, Problem> {
        let (span, step) = text
            .split_once('/')
            .map_or((text, None), |(span, step)| (span, Some(step)));
        let (first, last) = match span.split_once('-') {
            Some((first, last)) => (first.trim(), last.trim()),
            None if step.is_some() => return Err(Problem::StepWithoutRange),
            None => (span.trim(), span.trim()),
        };
        let is_padded = |digits: &str| digits.len() > 1 && digits.starts_with('0');
        let range = Self {
            first: number(first)?,
            last: number(last)?,
            step: step.map_or(Ok(1), |step| number(step.trim()))?,
            width: first.len(),
        };
        if (is_padded(first) || is_padded(last)) && first.len() != last.len() {
            Err(Problem::UnequalPadding)
        } else if range.first > range.last {
            Err(Problem::DescendingRange)
        } else if range.step == 0 {
            Err(Problem::ZeroStep)
        } else {
            Ok(range)
        }
    }

    fn count(&self) -> u64 {
        ((self.last - self.first) / self.step).saturating_add(1)
    }

    fn numbers(&self) -> impl Iterator<Item = String> {
        (0..self.count()).map(|index| format!("{:01$}", self.first + index * self.step, self.width))
    }
}

fn number(digits: &str) -> Result<u64, Problem> {
    let parsed = digits
        .parse()
        .ok()
        .filter(|_| digits.len() <= 20 && !digits.starts_with('+'));
    parsed.ok_or(Problem::InvalidNumber)
}

/// Returns every name that the pattern matches. Their number and length are checked before any is
/// generated.
pub(super) fn expand(pattern: &str) -> Result<Vec<String>, Problem> {
    let mut pieces = pattern.split('[');
    let head = pieces.next().unwrap_or_default();
    let mut dimensions = Vec::new();
    let (mut count, mut length) = (1_u64, head.len());
    let mut pieces = pieces.peekable();
    while let Some(piece) = pieces.next() {
        let (list, after) = piece.split_once(']').ok_or(Problem::UnbalancedBrackets)?;
        if after.is_empty() && pieces.peek().is_some() {
            return Err(Problem::AdjacentBrackets);
        }
        if list.contains('/') && after.starts_with(|next: char| next.is_ascii_digit()) {
            return Err(Problem::DigitAfterStep);
        }
        let ranges = list
            .split(',')
            .map(Range::parse)
            .collect::<Result<Vec<_>, _>>()?;
        count = count.saturating_mul(ranges.iter().map(Range::count).fold(0, u64::saturating_add));
        length += after.len() + ranges.iter().map(|range| range.width).max().unwrap_or(0);
        dimensions.push((ranges, after));
    }
    if head.contains(']') || dimensions.iter().any(|(_, after)| after.contains(']')) {
        return Err(Problem::UnbalancedBrackets);
    }
    if count > MAX_HOSTS as u64 {
        return Err(Problem::TooManyHosts);
    }
    if length > MAX_NAME_BYTES {
        return Err(Problem::NameTooLong);
    }
    let mut names = vec![head.to_owned()];
    for (ranges, after) in dimensions {
        let numbers: Vec<_> = ranges.iter().flat_map(Range::numbers).collect();
        let extend = |name: &String| {
            numbers
                .iter()
                .map(|number| format!("{name}{number}{after}"))
                .collect::<Vec<_>>()
        };
        names = names.iter().flat_map(extend).collect();
    }
    Ok(names)
}

/// The sort key that ClusterShell uses: the name with `%s` for each number, then the numbers,
/// shorter ones first.
pub(super) fn order(name: &str) -> (Vec<u8>, Vec<u8>) {
    let (mut shape, mut numbers) = (Vec::new(), Vec::new());
    for run in name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    {
        if run[0].is_ascii_digit() {
            shape.extend(b"%s");
            numbers.push(u8::try_from(run.len()).unwrap_or(u8::MAX));
            numbers.extend(run);
        } else {
            shape.extend(run);
        }
    }
    (shape, numbers)
}
