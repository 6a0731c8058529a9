//! LNet's `stats` parameter: one line of numbers, in the order of `proc_lnet_stats` in Lustre's
//! `lnet/lnet/router_proc.c`.

use lltop_model::node::Section;

use super::error::GroupError;
use super::lustre;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers, rest_after};

pub const PARAMETER: &str = "stats";

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let lines = response.lines(lustre::HEADING)?;
    let fields = match rest_after(lines, "stats=") {
        // `lctl` may start the value on a line of its own.
        Some("") => lines
            .iter()
            .skip_while(|line| **line != "stats=")
            .nth(1)
            .copied(),
        same_line => same_line,
    };
    let fields = Numbers::of(fields.ok_or_else(|| lustre::absence(response, "LNet"))?);
    // Three lengths, then four counts, which have 32 bits.
    let counters = [7, 8, 9, 3, 4, 6, 2].map(|position| fields.at(position));
    let rates = meter.rates_with_wrap("", 0, counters, 3);
    section.push("", rates.into_iter().chain([fields.gauge(0)]));
    Ok(())
}
