//! InfiniBand port counters, as the kernel's `Documentation/ABI/stable/sysfs-class-infiniband`
//! describes them.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, leading_real};

/// Each counter costs a query to the adapter, so only these are read.
pub const FILES: &str = "/sys/class/infiniband/*/ports/*/rate \
    /sys/class/infiniband/*/ports/*/counters/port_*_data \
    /sys/class/infiniband/*/ports/*/counters/port_rcv_packets \
    /sys/class/infiniband/*/ports/*/counters/port_xmit_packets \
    /sys/class/infiniband/*/ports/*/counters/port_rcv_errors \
    /sys/class/infiniband/*/ports/*/counters/port_xmit_discards \
    /sys/class/infiniband/*/ports/*/counters/symbol_error";

const FOLDER: &str = "/sys/class/infiniband/";

/// With the value at which each sticks, on adapters without wide counters, instead of wrapping.
const COUNTERS: [(&str, u64); 7] = [
    ("port_rcv_data", 0xffff_ffff),
    ("port_xmit_data", 0xffff_ffff),
    ("port_rcv_packets", 0xffff_ffff),
    ("port_xmit_packets", 0xffff_ffff),
    ("port_rcv_errors", 0xffff),
    ("port_xmit_discards", 0xffff),
    ("symbol_error", 0xffff),
];

/// The data counters count words of this many bytes.
const WORD_BYTES: f64 = 4.0;

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    for (path, lines) in response.below(FOLDER) {
        let Some(port) = path.strip_suffix("/rate") else {
            continue;
        };
        let counters = COUNTERS.map(|(name, full)| {
            let value = response
                .numbers(&format!("{FOLDER}{port}/counters/{name}"))
                .at(0);
            value.filter(|value| *value != full)
        });
        if counters.contains(&None) {
            meter.cause = Some("a port counter is absent, or stuck at its highest value");
        }
        let name = port.replace("/ports/", ":");
        let [rx, tx, rx_packets, tx_packets, errors, discards, symbols] =
            meter.rates(&name, 0, counters);
        section.push(
            name,
            [
                rx * WORD_BYTES,
                tx * WORD_BYTES,
                rx_packets,
                tx_packets,
                errors + discards + symbols,
                leading_real(lines.first().copied()),
            ],
        );
    }
    Ok(())
}
