//! `/proc/slabinfo`, which only root may read.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/slabinfo";
/// Precedes the file if it was read through sudo.
pub const HEADING: &str = "=slabinfo";

pub fn read(
    response: &NodeResponse,
    _: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let lines = response.lines(FILES).or_else(|_| response.lines(HEADING));
    let lines = lines.unwrap_or_default();
    if !lines
        .iter()
        .any(|line| line.starts_with("slabinfo - version: 2."))
    {
        let absent = lines.iter().any(|line| line.contains("No such file"));
        let why = if absent {
            GroupError::SlabAbsent
        } else if response.tried_root.contains(&HEADING) {
            GroupError::SlabDeniedToRoot
        } else {
            GroupError::SlabNeedsRoot
        };
        return Err(why);
    }
    for line in lines.iter().filter(|line| !line.starts_with('#')) {
        let (Some((objects, _)), Some((_, slabs))) = (
            line.split_once(" : tunables"),
            line.split_once(" : slabdata"),
        ) else {
            continue;
        };
        // From the right, since a name may hold spaces.
        let words = Vec::from_iter(objects.split_ascii_whitespace());
        let Some((name, numbers)) = words.split_last_chunk::<5>() else {
            continue;
        };
        let [live, _, object_bytes, _, pages_per_slab] =
            numbers.map(|word| Numbers::of(word).gauge(0));
        let size = Numbers::of(slabs).gauge(1) * pages_per_slab * response.page_bytes;
        section.push(
            name.join(" "),
            [size, live * object_bytes, live, object_bytes],
        );
    }
    Ok(())
}
