//! `/proc/net/dev`.

use lltop_model::node::Section;

use super::answer::{Answer, Numbers};
use super::meter::Meter;

pub const FILES: &str = "/proc/net/dev";

pub fn read(answer: &Answer, meter: &mut Meter, section: &mut Section) -> Result<(), String> {
    for (name, fields) in answer
        .lines(FILES)?
        .iter()
        .filter_map(|line| line.rsplit_once(':'))
    {
        let (name, fields) = (name.trim(), Numbers::of(fields));
        let counters = [0, 8, 1, 9, 2, 10, 3, 11].map(|position| fields.at(position));
        let [
            rx,
            tx,
            rx_packets,
            tx_packets,
            rx_errors,
            tx_errors,
            rx_drops,
            tx_drops,
        ] = meter.rates(name, 0, counters);
        section.push(
            name,
            [
                rx,
                tx,
                rx_packets,
                tx_packets,
                rx_errors + tx_errors,
                rx_drops + tx_drops,
            ],
        );
    }
    Ok(())
}
