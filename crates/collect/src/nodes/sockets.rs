//! `/proc/net/sockstat`: lines such as `TCP: inuse 1 orphan 0 tw 0`.

use lltop_model::node::Section;

use super::answer::{Answer, leading_real, rest_after};
use super::meter::Meter;

pub const FILES: &str = "/proc/net/sockstat";

pub fn read(answer: &Answer, _: &mut Meter, section: &mut Section) -> Result<(), String> {
    let lines = answer.lines(FILES)?;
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
