//! `/proc/net/sockstat`: lines such as `TCP: inuse 1 orphan 0 tw 0`.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, leading_real, rest_after};

pub const FILES: &str = "/proc/net/sockstat";

pub fn read(
    response: &NodeResponse,
    _: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let lines = response.lines(FILES)?;
    let count = |(label, name)| {
        let words = rest_after(lines, label).unwrap_or_default().split(' ');
        leading_real(words.skip_while(|word| *word != name).nth(1))
    };
    let wanted = [
        ("sockets:", "used"),
        ("TCP:", "inuse"),
        ("TCP:", "tw"),
        ("TCP:", "orphan"),
        ("UDP:", "inuse"),
    ];
    section.push("", wanted.map(count));
    Ok(())
}
