//! `/proc/buddyinfo`: free blocks of 1, 2, 4, ... pages in each zone.

use std::ops::Range;

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/buddyinfo";

pub fn read(
    response: &NodeResponse,
    _: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    for (zone, counts) in response.lines(FILES)?.iter().filter_map(|line| split(line)) {
        let of = |orders: Range<i32>| {
            let all = (0..).zip(counts.gauges());
            all.filter(move |(order, _)| orders.contains(order))
        };
        let blocks = |orders| of(orders).fold(0.0, |sum, (_, count)| sum + count);
        let pages =
            |orders| of(orders).fold(0.0, |sum, (order, count)| sum + count * 2f64.powi(order));
        section.push(
            zone,
            [
                100.0 * pages(0..4) / pages(0..64),
                pages(0..64) * response.page_bytes,
                blocks(0..1),
                blocks(1..4),
                blocks(4..9),
                blocks(9..64),
            ],
        );
    }
    Ok(())
}

/// `Node 0, zone   Normal    145   2521 ...`
fn split(line: &str) -> Option<(String, Numbers)> {
    let (node, rest) = line.strip_prefix("Node ")?.split_once(", zone")?;
    let (zone, counts) = rest.trim_start().split_once(' ')?;
    Some((format!("{node}/{zone}"), Numbers::of(counts)))
}
