//! `/proc/meminfo`.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/meminfo";

pub fn read(
    response: &NodeResponse,
    _: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let lines = response.lines(FILES)?;
    let bytes = |label| Numbers::after(lines, label).gauge(0) * 1024.0;
    let (total, available) = (bytes("MemTotal:"), bytes("MemAvailable:"));
    section.push(
        "",
        [
            total - available,
            total,
            bytes("MemFree:"),
            available,
            bytes("Cached:"),
            bytes("Dirty:"),
            bytes("Slab:"),
            bytes("SwapTotal:") - bytes("SwapFree:"),
        ],
    );
    Ok(())
}
