//! `/proc/stat` and `/proc/loadavg`.

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers, leading_real, rest_after};

pub const FILES: &str = "/proc/stat /proc/loadavg";

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    let stat = response.lines("/proc/stat")?;
    let is_one_cpu = |line: &&&str| line.starts_with("cpu") && !line.starts_with("cpu ");
    let cpus = stat.iter().filter(is_one_cpu).count() as u64;
    let ticks = Numbers::after(stat, "cpu ");
    // The guest times that follow these eight are already part of user and nice.
    let ticks: [_; 8] = std::array::from_fn(|position| ticks.at(position));
    // The idle time jumps when a CPU goes on or off line.
    let shares = meter
        .swap("ticks", cpus, ticks)
        .and_then(|before| shares(before, ticks));
    if shares.is_none() {
        meter.cause = Some("the CPU times did not advance, or a CPU went on or off line");
    }
    let [user, nice, system, _idle, iowait, irq, softirq, steal] = shares.unwrap_or([f64::NAN; 8]);
    // The line of interrupts has thousands of numbers after the sum.
    let first = |label| rest_after(stat, label)?.split(' ').next()?.parse().ok();
    let [interrupts, switches] = meter.rates("events", cpus, [first("intr "), first("ctxt ")]);
    section.push(
        "",
        [
            (user + nice + system + irq + softirq + steal).clamp(0.0, 100.0),
            user + nice,
            system,
            irq + softirq,
            iowait,
            steal,
            leading_real(response.first_line("/proc/loadavg")),
            interrupts,
            switches,
            if cpus > 0 { cpus as f64 } else { f64::NAN },
        ],
    );
    Ok(())
}

fn shares(before: [Option<u64>; 8], now: [Option<u64>; 8]) -> Option<[f64; 8]> {
    const IDLE: usize = 3;
    const IOWAIT: usize = 4;
    let mut gains = [0.0; 8];
    for (gain, (before, now)) in gains.iter_mut().zip(before.into_iter().zip(now)) {
        *gain = (i128::from(now?) - i128::from(before?)) as f64;
    }
    // The kernel moves time between these two after the fact, so either may fall a little.
    let idle_total = gains[IDLE] + gains[IOWAIT];
    gains[IOWAIT] = gains[IOWAIT].min(idle_total).max(0.0);
    gains[IDLE] = idle_total - gains[IOWAIT];
    let total: f64 = gains.iter().sum();
    let sound = total > 0.0 && gains.iter().all(|gain| *gain >= 0.0);
    sound.then(|| gains.map(|gain| 100.0 * gain / total))
}
