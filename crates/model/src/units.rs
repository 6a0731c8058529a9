//! Formats numbers for display. Sizes are powers of two, as in `lfs` and the Python lltop.

use std::time::Duration;

/// The number of bytes in a mebibyte.
pub const MIB: f64 = 1_048_576.0;

/// `512 B`, `4.0 KiB`, `118 MiB`: at most 8 characters below 1,024 EiB.
pub fn bytes(bytes: f64) -> String {
    let mut scaled = bytes;
    for unit in ["B", "KiB", "MiB", "GiB", "TiB", "PiB"] {
        if scaled.abs() < 1023.5 {
            let decimals = usize::from(unit != "B" && scaled.abs() < 99.95);
            return format!("{scaled:.decimals$} {unit}");
        }
        scaled /= 1024.0;
    }
    format!("{scaled:.1} EiB")
}

/// A count or rate, whole from 10 up. Anything above zero is never shown as `0`.
pub fn rate(rate: f64) -> String {
    match rate.abs() {
        0.0 => "0".to_owned(),
        ..0.05 => "<0.1".to_owned(),
        ..9.95 => format!("{rate:.1}").trim_end_matches(".0").to_owned(),
        _ => format!("{rate:.0}"),
    }
}

/// `812 us`, `48 ms`, `1.5 s`.
pub fn micros(micros: f64) -> String {
    match micros {
        ..999.5 => format!("{} us", rate(micros)),
        ..999_500.0 => format!("{} ms", rate(micros / 1e3)),
        _ => format!("{} s", rate(micros / 1e6)),
    }
}

/// A fraction as `83%`. Rounding never produces `0%` or `100%`.
pub fn percent(fraction: f64) -> String {
    if fraction > 0.0 && fraction < 0.005 {
        "<1%".to_owned()
    } else if (0.995..1.0 - 1e-9).contains(&fraction) {
        ">99%".to_owned()
    } else {
        format!("{:.0}%", fraction * 100.0)
    }
}

/// `0.5s`, `10s`, `2m30s`, `1h05m`, `3d04h`.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0..60 => {
            let text = format!("{seconds:.2}");
            format!("{}s", text.trim_end_matches('0').trim_end_matches('.'))
        }
        60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        3600..86_400 => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
        _ => format!("{}d{:02}h", whole / 86_400, whole / 3600 % 24),
    }
}

/// The text is not a duration between 1 ms and a century.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error(
    "`{0}` is not a duration from 1 ms to a century; write it as 10, 0.5, 90s, 2m, 1h30m or 7d"
)]
pub struct DurationError(String);

/// Parses a number of seconds, or a duration with units up to weeks, such as `1h30m`.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    let with_units = || {
        let span: jiff::Span = text.trim().parse().ok()?;
        Some(
            span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())
                .ok()?
                .as_secs_f64(),
        )
    };
    const CENTURY_S: f64 = 3.2e9;
    let seconds = text.trim().parse().ok().or_else(with_units);
    let seconds = seconds.filter(|seconds| (0.001..CENTURY_S).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| DurationError(text.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_powers_of_two() {
        let shown = [1000.0, 4096.0, 123.4 * MIB, 1023.9 * MIB].map(bytes);
        assert_eq!(shown, ["1000 B", "4.0 KiB", "123 MiB", "1.0 GiB"]);
    }

    #[test]
    fn rounding_never_produces_zero_or_100_percent() {
        assert_eq!(
            [0.0, 0.01, 0.4, 5.0, 145.2].map(rate),
            ["0", "<0.1", "0.4", "5", "145"]
        );
        assert_eq!(
            [0.0, 0.001, 0.83, 0.999, 1.0].map(percent),
            ["0%", "<1%", "83%", ">99%", "100%"]
        );
    }

    #[test]
    fn durations_are_read_as_people_type_them() {
        let seconds = |text| {
            parse_duration(text)
                .ok()
                .map(|duration| duration.as_secs_f64())
        };
        assert_eq!(
            ["10", "0.5", "2m", "1h30m", "7d"].map(seconds),
            [10.0, 0.5, 120.0, 5400.0, 604_800.0].map(Some)
        );
        assert_eq!(["0", "-1", "nan", "1e99", "soon"].map(seconds), [None; 5]);
    }

    #[test]
    fn times_pick_their_unit() {
        assert_eq!(
            [812.0, 48_000.0, 1.5e6].map(micros),
            ["812 us", "48 ms", "1.5 s"]
        );
        assert_eq!(
            [0.5, 10.0, 150.0, 3900.0].map(duration),
            ["0.5s", "10s", "2m30s", "1h05m"]
        );
    }
}
