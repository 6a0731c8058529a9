//! `/proc/PID/stat`, with a few lines of `status` and `io`. Positions are those of proc(5).

use lltop_model::node::Section;

use super::error::GroupError;
use super::meter::Meter;
use super::response::{NodeResponse, Numbers};

pub const FILES: &str = "/proc/[0-9]*/stat";
pub const COMMAND: &str =
    "grep -asHE '^(Uid|VmRSS|rchar|wchar):' /proc/[0-9]*/status /proc/[0-9]*/io";

/// `USER_HZ`, which is the same on every architecture that Lustre runs on.
const TICKS_PER_S: f64 = 100.0;
const KERNEL_THREAD_FLAG: u64 = 0x0020_0000;

pub fn read(
    response: &NodeResponse,
    meter: &mut Meter,
    section: &mut Section,
) -> Result<(), GroupError> {
    for (path, lines) in response.below("/proc/") {
        let Some(pid) = path.strip_suffix("/stat") else {
            continue;
        };
        // A name may hold line breaks, spaces and brackets; nothing after it holds a bracket.
        let stat = lines.join("\n");
        let Some((name, fields)) = stat
            .split_once(" (")
            .and_then(|(_, rest)| rest.rsplit_once(") "))
        else {
            continue;
        };
        let fields = Numbers::of(fields);
        let field = |position: usize| fields.at(position - 3);
        let (Some(flags), Some(started)) = (field(9), field(22)) else {
            continue;
        };
        let file = |name| {
            response
                .lines(&format!("/proc/{pid}/{name}"))
                .unwrap_or_default()
        };
        let (status, io) = (file("status"), file("io"));
        let [read, written] = ["rchar:", "wchar:"].map(|label| Numbers::after(io, label).at(0));
        let counters = [field(14), field(15), field(12), field(11), read, written];
        let is_new = started as f64 / TICKS_PER_S >= meter.since_s;
        let before = meter
            .swap(pid, started, counters)
            .or(is_new.then_some([Some(0); 6]));
        let [user, system, faults, faults_of_children, read, written] =
            meter.between(before.unwrap_or([None; 6]), counters, counters.len());
        let cpu_pct = 100.0 * (user + system) / TICKS_PER_S;
        let in_kernel = flags & KERNEL_THREAD_FLAG != 0;
        if in_kernel && (cpu_pct == 0.0 || cpu_pct.is_nan()) {
            continue;
        }
        if (io.is_empty() && !status.is_empty()) || faults_of_children > 0.0 {
            meter.cause =
                Some("the I/O of some is not readable by this login, or is mixed with a child's");
        }
        // A process inherits the lifetime I/O of each child that it reaps, which would be a spike.
        let own = |rate| {
            if faults_of_children > 0.0 {
                f64::NAN
            } else {
                rate
            }
        };
        let rss = Numbers::after(status, "VmRSS:").gauge(0) * 1024.0;
        section.push(
            format!("{name}[{pid}]"),
            [
                cpu_pct,
                if field(24) == Some(0) { 0.0 } else { rss },
                own(read),
                own(written),
                faults,
                field(20).map_or(f64::NAN, |threads| threads as f64),
                Numbers::after(status, "Uid:").gauge(0),
            ],
        );
    }
    Ok(())
}
