//! Temperatures of hwmon chips and thermal zones, in thousandths of a degree.

use std::collections::BTreeMap;

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, leading_real};

pub const FILES: &str = "/sys/class/hwmon/hwmon*/name /sys/class/hwmon/hwmon*/temp*_input \
    /sys/class/thermal/thermal_zone*/type /sys/class/thermal/thermal_zone*/temp";

/// An input with no sensor on it reads as -128, 255 or the like.
const PLAUSIBLE_CELSIUS: std::ops::Range<f64> = -50.0..200.0;

pub fn read(
    response: &NodeResponse,
    _: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    for (folder, name_file) in [
        ("/sys/class/hwmon/hwmon", "name"),
        ("/sys/class/thermal/thermal_zone", "type"),
    ] {
        let mut hottest: BTreeMap<u32, f64> = BTreeMap::new();
        for (path, lines) in response.below(folder) {
            let celsius = leading_real(lines.first().copied()) / 1000.0;
            if let Some((Ok(chip), _)) = path
                .split_once("/temp")
                .map(|(chip, rest)| (chip.parse(), rest))
                && PLAUSIBLE_CELSIUS.contains(&celsius)
            {
                let so_far = hottest.entry(chip).or_insert(celsius);
                *so_far = so_far.max(celsius);
            }
        }
        // Chips go by their names, as their numbers differ from node to node.
        for (chip, celsius) in hottest {
            let name = response
                .first_line(&format!("{folder}{chip}/{name_file}"))
                .unwrap_or("sensor");
            match *seen
                .entry(name)
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                1 => section.push(name, [celsius]),
                count => section.push(format!("{name}#{count}"), [celsius]),
            }
        }
    }
    Ok(())
}
