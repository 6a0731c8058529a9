//! The script for one node, and the rates between its responses.

use std::hash::BuildHasher;

use lltop_model::node::{Sample, Section, Subsystem};
use lltop_transport::Reply;
use lltop_transport::script::{self, Script};
use lltop_transport::sudo::{self, SudoFailure};

use super::error::GroupError;
use super::meter::{LastCounters, Meter};
use super::response::{NodeResponse, leading_real};
use super::{
    buddy, cpu, disk, ib, inodes, lnet, lustre, memory, net, nfs, process, slab, sockets, tcp,
    thermal,
};

const UPTIME: &str = "/proc/uptime";
const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";
/// Precedes the uptime after `lctl`, which sudo may have kept waiting for seconds.
const AFTER_LCTL: &str = "=uptime";
/// Containers share a boot id, and may each have their own network and processes.
const NAMESPACES: [(&str, &[Subsystem]); 2] = [
    (
        "/proc/self/ns/net",
        &[
            Subsystem::Net,
            Subsystem::Tcp,
            Subsystem::Sockets,
            Subsystem::Nfs,
        ],
    ),
    ("/proc/self/ns/pid", &[Subsystem::Process]),
];

type Read = fn(&NodeResponse, &mut Meter, &mut Section) -> Result<(), GroupError>;

/// The files of a source, and what makes rows of them.
fn recipe(source: Subsystem) -> (&'static str, Read) {
    match source {
        Subsystem::Cpu => (cpu::FILES, cpu::read),
        Subsystem::Memory => (memory::FILES, memory::read),
        Subsystem::Slab => (slab::FILES, slab::read),
        Subsystem::Buddy => (buddy::FILES, buddy::read),
        Subsystem::Disk => (disk::FILES, disk::read),
        Subsystem::Net => (net::FILES, net::read),
        Subsystem::Ib => (ib::FILES, ib::read),
        Subsystem::Tcp => (tcp::FILES, tcp::read),
        Subsystem::Sockets => (sockets::FILES, sockets::read),
        Subsystem::Nfs => (nfs::FILES, nfs::read),
        Subsystem::Inodes => (inodes::FILES, inodes::read),
        Subsystem::Process => (process::FILES, process::read),
        Subsystem::Thermal => (thermal::FILES, thermal::read),
        Subsystem::Lustre => ("", lustre::read),
        Subsystem::Lnet => ("", lnet::read),
    }
}

/// Makes the script for one node, and turns its responses into samples.
pub struct NodeReader {
    sources: Vec<(Subsystem, LastCounters)>,
    last: Option<Moment>,
    page_bytes: Option<u64>,
    /// The ids of [`NAMESPACES`]. They are read once on each connection.
    namespaces: [Option<String>; 2],
    /// sudo is not tried again after a refusal, because each one is logged and may be mailed.
    slab_refusal: Option<String>,
    lctl_refusal: Option<String>,
}

struct Moment {
    boot_id: Option<String>,
    uptime_s: f64,
    /// NaN if the response lacks it.
    lctl_uptime_s: f64,
    received_s: f64,
}

impl NodeReader {
    /// A reader of these groups of values, with no baseline yet.
    pub fn new(sources: &[Subsystem]) -> Self {
        Self {
            sources: sources
                .iter()
                .map(|&source| (source, LastCounters::default()))
                .collect(),
            last: None,
            page_bytes: None,
            namespaces: [None, None],
            slab_refusal: None,
            lctl_refusal: None,
        }
    }

    fn reads(&self, source: Subsystem) -> bool {
        self.sources.iter().any(|(own, _)| *own == source)
    }

    /// The next request. One `grep` reads all files; only `process`, Lustre and a `slab` under sudo need more.
    pub fn script(&self) -> Script {
        let mut sources = Vec::from_iter(self.sources.iter().map(|(source, _)| *source));
        // Slow files come last, so that the uptime is that of the counters.
        sources.sort_by_key(|source| {
            matches!(
                source,
                Subsystem::Slab | Subsystem::Thermal | Subsystem::Process
            )
        });
        let mut files = Vec::from_iter(sources.iter().map(|&source| recipe(source).0));
        files.extend(self.reads(Subsystem::Disk).then_some(disk::TOPOLOGY));
        files.extend(self.reads(Subsystem::Net).then_some(net::TOPOLOGY));
        let mut lines = vec![format!(
            "grep -asH ^ {BOOT_ID} {UPTIME} {}",
            files.join(" ")
        )];
        if self.reads(Subsystem::Process) {
            lines.push(process::COMMAND.to_owned());
        }
        for ((link, sources), known) in NAMESPACES.iter().zip(&self.namespaces) {
            if known.is_none() && sources.iter().any(|&source| self.reads(source)) {
                lines.push(format!(r#"echo "{link}:$(readlink {link} 2>/dev/null)""#));
            }
        }
        if self.page_bytes.is_none()
            && (self.reads(Subsystem::Slab) || self.reads(Subsystem::Buddy))
        {
            lines.push(r#"echo "page_size:$(getconf PAGESIZE)""#.to_owned());
        }
        if self.reads(Subsystem::Slab) && self.slab_refusal.is_none() {
            let (file, heading) = (slab::FILES, slab::HEADING);
            let cat = script::as_root("cat", &[file]);
            lines.push(format!(
                "[ -r {file} ] || {{ echo {heading}; {cat} 2>&1; }}"
            ));
        }
        lines.extend(self.lctl_line());
        Script::new(lines.join("\n"))
    }

    fn lctl_line(&self) -> Option<String> {
        let wanted = [
            (Subsystem::Lustre, lustre::PARAMETER),
            (Subsystem::Lnet, lnet::PARAMETER),
        ];
        let mut args = vec!["get_param"];
        args.extend(
            wanted
                .iter()
                .filter(|(source, _)| self.reads(*source))
                .map(|(_, name)| name),
        );
        let (heading, plain) = (lustre::HEADING, script::command("lctl", &args));
        let command = match self.lctl_refusal {
            Some(_) => plain,
            // Status 2 is lctl's own, for a parameter that is absent. Old clients let anyone read.
            None => format!(
                "{} || [ $? = 2 ] || {plain}",
                script::as_root("lctl", &args)
            ),
        };
        (args.len() > 1).then(|| {
            format!("echo {heading}; {{ {command}; }} 2>&1; echo {AFTER_LCTL}; grep -as ^ {UPTIME}")
        })
    }

    /// Drops the baseline after a gap, so that the next rates are not an average over it.
    pub fn forget(&mut self) {
        self.last = None;
        self.namespaces = [None, None];
    }

    /// Parses a response. `received_s` is on this machine's monotonic clock. `None` if `output` lacks the uptime.
    pub fn take(&mut self, output: &[u8], received_s: f64) -> Option<Sample> {
        let text = String::from_utf8_lossy(output);
        let mut response = NodeResponse::split(&text);
        let now = Moment {
            uptime_s: leading_real(Some(response.first_line(UPTIME)?)),
            lctl_uptime_s: leading_real(response.first_line(AFTER_LCTL)),
            boot_id: response.first_line(BOOT_ID).map(str::to_owned),
            received_s,
        };
        self.page_bytes = self.page_bytes.or(response.numbers("page_size").at(0));
        response.page_bytes = self.page_bytes.map_or(f64::NAN, |bytes| bytes as f64);
        for ((link, _), known) in NAMESPACES.iter().zip(&mut self.namespaces) {
            *known = response
                .first_line(link)
                .map(str::to_owned)
                .or(known.take());
        }
        let boot_id = response.first_line(BOOT_ID);
        self.slab_refusal = self
            .slab_refusal
            .take()
            .or_else(|| refusal(&response, slab::HEADING));
        self.lctl_refusal = self
            .lctl_refusal
            .take()
            .or_else(|| refusal(&response, lustre::HEADING));

        let last = self
            .last
            .take()
            .ok_or("this is the first reading, so there are no rates yet");
        let last = last.and_then(|last| now.follows(last));
        let (span_s, since_s) = last.as_ref().map_or((f64::NAN, f64::NAN), |last| {
            (now.since(last), last.uptime_s)
        });
        let lctl_span_s = last
            .as_ref()
            .ok()
            .and_then(|last| span(last.lctl_uptime_s, now.lctl_uptime_s));
        let lctl_s = |moment: &Moment| moment.lctl_uptime_s - moment.uptime_s;
        let lctl_slack_s = last.as_ref().map_or(f64::NAN, lctl_s) + lctl_s(&now);
        self.last = Some(now);

        let sections = self.sources.iter_mut().map(|(source, baseline)| {
            let before = Some(std::mem::take(baseline)).filter(|_| last.is_ok());
            let is_lctls = matches!(source, Subsystem::Lustre | Subsystem::Lnet);
            let span_s = lctl_span_s.filter(|_| is_lctls).unwrap_or(span_s);
            let mut meter = Meter::new(before.unwrap_or_default(), span_s, since_s);
            meter.slack_s = if is_lctls { lctl_slack_s } else { 0.0 };
            let mut section = Section::new(*source);
            let mut namespaces = NAMESPACES.iter().zip(&self.namespaces);
            let namespace = namespaces.find(|((_, sources), _)| sources.contains(source));
            let namespace = namespace.and_then(|(_, known)| known.as_deref());
            let hasher = foldhash::quality::FixedState::default();
            section.scope = boot_id.map(|id| hasher.hash_one((id, namespace)));
            let refusal = match source {
                Subsystem::Slab => self.slab_refusal.as_deref(),
                Subsystem::Lustre | Subsystem::Lnet => self.lctl_refusal.as_deref(),
                _ => None,
            };
            section.cause = match (
                recipe(*source).1(&response, &mut meter, &mut section),
                source.item(),
            ) {
                (Err(cause), _) => Some(refusal.map_or_else(
                    || cause.to_string(),
                    |refusal| format!("only root may read it; {refusal}"),
                )),
                (_, Some(item)) if section.rows().next().is_none() => {
                    Some(format!("found no {item} to read"))
                }
                _ if matches!(source, Subsystem::Slab | Subsystem::Buddy)
                    && self.page_bytes.is_none() =>
                {
                    Some("`getconf PAGESIZE` gave no page size".to_owned())
                }
                _ if meter.has_counters() => last
                    .as_ref()
                    .err()
                    .copied()
                    .or(meter.cause)
                    .map(str::to_owned),
                _ => None,
            };
            *baseline = meter.into_baseline();
            section
        });
        Some(Sample {
            sections: sections.collect(),
            span_s: span_s.is_finite().then_some(span_s),
        })
    }
}

impl Moment {
    fn follows(&self, last: Self) -> Result<Self, &'static str> {
        if self.boot_id != last.boot_id || self.uptime_s < last.uptime_s {
            return Err("the node has restarted, so there are no rates yet");
        }
        Ok(last)
    }

    /// By the node's own clock, which a slow network cannot disturb, unless it did not advance.
    fn since(&self, last: &Self) -> f64 {
        span(last.uptime_s, self.uptime_s).unwrap_or(self.received_s - last.received_s)
    }
}

/// Between two uptimes, which have hundredths of a second.
fn span(earlier_s: f64, later_s: f64) -> Option<f64> {
    Some(((later_s - earlier_s) * 100.0).round() / 100.0).filter(|&span_s| span_s > 0.0)
}

/// Why sudo did not run the command under `heading`. It says so before anything else is printed.
fn refusal(response: &NodeResponse, heading: &str) -> Option<String> {
    let lines = response.lines(heading).ok()?;
    let opening = Vec::from_iter(lines.iter().copied().take(3));
    let has_failed = lines.iter().any(|line| line.starts_with(sudo::ATTEMPT));
    let reply = Reply {
        status: 1,
        stderr: opening.join("\n"),
        ..Reply::default()
    };
    match SudoFailure::of(&reply)? {
        SudoFailure::NotFound(_) => None,
        // It only warned, and ran the command.
        SudoFailure::SudoRefused(_) if !has_failed => None,
        obstacle => Some(obstacle.to_string()),
    }
}
