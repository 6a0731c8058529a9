//! The `Tcp:` lines of `/proc/net/snmp`: one of names, one of values.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/net/snmp";

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let mut lines = response
        .lines(FILES)?
        .iter()
        .filter_map(|line| line.strip_prefix("Tcp:"));
    let (Some(names), Some(values)) = (lines.next(), lines.next().map(Numbers::of)) else {
        return Err(GroupError::NoTcpCounters);
    };
    let value = |name| {
        values.at(names
            .split_ascii_whitespace()
            .position(|word| word == name)?)
    };
    let counters = [
        "RetransSegs",
        "InSegs",
        "OutSegs",
        "ActiveOpens",
        "PassiveOpens",
        "OutRsts",
        "InErrs",
    ];
    let [again, received, sent, active, passive, resets, errors] =
        meter.rates("", 0, counters.map(value));
    let established = value("CurrEstab").map_or(f64::NAN, |count| count as f64);
    section.push(
        "",
        [
            again,
            received,
            sent,
            active + passive,
            resets,
            errors,
            established,
        ],
    );
    Ok(())
}
