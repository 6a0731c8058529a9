//! `/proc/net/dev`, and how `/sys/class/net` says that the interfaces are stacked.

use std::collections::BTreeSet;

use lltop_model::node::{Section, Stacking, Subsystem, stacking_by_name};

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/net/dev";
pub const TOPOLOGY: &str = "/sys/class/net/*/device/uevent /sys/class/net/*/lower_*/ifindex";

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    for (name, fields) in response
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
    section.stacking = stacking(
        response,
        &Vec::from_iter(section.rows().map(|row| row.item)),
    );
    Ok(())
}

fn stacking(response: &NodeResponse, names: &[&str]) -> Stacking {
    let (mut with_hardware, mut links) = (BTreeSet::new(), Vec::new());
    for (path, _) in response.below("/sys/class/net/") {
        let mut parts = path.split('/');
        match (parts.next(), parts.next()) {
            (Some(name), Some("device")) => _ = with_hardware.insert(name),
            (Some(upper), Some(link)) => {
                links.extend(link.strip_prefix("lower_").map(|lower| (upper, lower)));
            }
            _ => {}
        }
    }
    // A container has no hardware, and its `eth0` is all the network that it has.
    let mut stacking = match names.iter().any(|name| with_hardware.contains(name)) {
        true => (names.iter().filter(|name| !with_hardware.contains(*name)))
            .map(|&name| (name.into(), Vec::new()))
            .collect(),
        false => stacking_by_name(Subsystem::Net, names),
    };
    links.retain(|(upper, lower)| names.contains(upper) && names.contains(lower));
    for (upper, lower) in links {
        // Azure's `eth0` counts its own traffic and that of the virtual function beneath it.
        let (repeats, counts) = match with_hardware.contains(upper) {
            true if upper.starts_with("ib") => continue,
            true => (lower, upper),
            false => (upper, lower),
        };
        stacking
            .entry(repeats.into())
            .or_default()
            .push(counts.into());
    }
    stacking
}
