//! The messages of findings about slow requests.

use lltop_model::names::Names;
use lltop_model::observation::{
    Detail, HarmEvidence, LoadLevel, Observation, Reference, RequestClass, Severity, SlowPart,
    Slowdown, Timer,
};
use lltop_model::units::{bytes, micros, rate};

use super::culprit;
use super::load::mix;
use super::phrase::{bandwidth, list, places, times};

/// The message for this area's evidence.
pub fn message(evidence: &HarmEvidence, finding: &Observation, names: &Names) -> String {
    match evidence {
        HarmEvidence::Overload {
            slowdown,
            load_factor,
            requests_per_s,
            bytes_per_s,
            mostly,
        } => {
            let load = match mostly {
                Some(mostly) => format!(
                    "{} requests a second, mostly {}",
                    rate(*requests_per_s),
                    mix(mostly)
                ),
                None => format!(
                    "{} in requests of {}",
                    bandwidth(*bytes_per_s),
                    bytes(bytes_per_s / requests_per_s.max(f64::MIN_POSITIVE))
                ),
            };
            let rise = load_factor.filter(|&it| it < 1000.0);
            let rise = rise.map(|it| format!("; the load is {} the usual", times(it)));
            format!(
                "{}: {}{}{}",
                overload(finding, &load, names),
                latency(slowdown),
                rise.unwrap_or_default(),
                match finding.severity {
                    Severity::Info if !finding.details.contains(&Detail::Accepted) =>
                        "; no other job is seen to be slowed",
                    _ => "",
                }
            )
        }
        HarmEvidence::SlowHardware {
            slowdown,
            load_factor,
            load_level,
            part,
            targets,
            server,
            device,
        } => {
            let targets = list(&Vec::from_iter(targets.iter().map(|it| &**it)));
            let server = server.as_deref().unwrap_or("its server");
            let host = match device {
                Some(device) => format!("{device} on {server}"),
                None => format!("on {server}"),
            };
            let subject = match part {
                SlowPart::Disk => format!("the disk of {targets} ({host}) is slow"),
                SlowPart::Target => format!("{targets} ({host}) is slow"),
                SlowPart::Server => {
                    format!("{server} is slow for {targets}, in a disk, its CPUs or its network")
                }
                SlowPart::Network => {
                    format!("the network between {server} and the clients of {targets} is slow")
                }
            };
            let load = match (load_level, load_factor) {
                (LoadLevel::Usual, _) => "the load has not risen".to_owned(),
                (LoadLevel::LikePeers, _) => {
                    "similar targets carry as much load without slowing".to_owned()
                }
                (LoadLevel::Light, _) => "the load is too light to explain it".to_owned(),
                (LoadLevel::Unclear, Some(factor)) => format!(
                    "the load is {} the usual, which may play a part",
                    times(*factor)
                ),
                (LoadLevel::Unclear, None) => {
                    "its usual load is unknown, so the load may play a part".to_owned()
                }
            };
            format!("{subject}: {}; {load}", latency(slowdown))
        }
        HarmEvidence::SlowLink {
            slowdown,
            bytes_per_s,
        } => {
            let Slowdown {
                mean_us, usual_us, ..
            } = *slowdown;
            format!(
                "{} {} slow on {} while other clients are not: {} take {} and reach only {}, compared with {} for the others",
                culprit::describe_all(&finding.culprits, names),
                culprit::verb(finding, "is", "are"),
                places(&finding.places),
                requests(slowdown.requests),
                micros(mean_us),
                bandwidth(*bytes_per_s),
                micros(usual_us),
            )
        }
    }
}

fn overload(finding: &Observation, load: &str, names: &Names) -> String {
    let places = places(&finding.places);
    let Some(share) = culprit::total_share(finding) else {
        return format!("the load on {places} is high ({load}), and no job can be named");
    };
    let who = culprit::describe_all(&finding.culprits, names);
    let does = match finding.severity {
        Severity::Info => format!("{} {places} busy", culprit::verb(finding, "keeps", "keep")),
        _ => format!(
            "{} {places}",
            culprit::verb(finding, "overloads", "overload")
        ),
    };
    format!("{who} {does} with {load} ({share} of the load)")
}

fn requests(class: RequestClass) -> &'static str {
    match class {
        RequestClass::Reads => "reads",
        RequestClass::Writes => "writes",
        RequestClass::Lookups => "opens and stats",
        RequestClass::Changes => "creates and other changes",
        RequestClass::All => "requests",
    }
}

/// `writes take about 380 ms on disk, compared with about 8 ms earlier`.
fn latency(slowdown: &Slowdown) -> String {
    let (verb, about, timer) = match slowdown.timer {
        Timer::Disk => ("take", "about ", " on disk"),
        Timer::Handler | Timer::Service => ("take", "", ""),
        Timer::Queue => ("wait", "", " for a thread"),
        Timer::RoundTrip => ("take", "", " from request to reply"),
    };
    let usual = format!("{about}{}", micros(slowdown.usual_us));
    let reference = match slowdown.compared_with {
        Reference::Earlier => format!("{usual} earlier"),
        Reference::Lifetime => format!("{usual} on average since its counters were started"),
        Reference::EarlierWeeks => format!("{usual} at this time in earlier weeks"),
        Reference::Peers => format!("{usual} on similar targets"),
        Reference::Limit => format!("at most {} on healthy hardware", micros(slowdown.usual_us)),
    };
    format!(
        "{} {verb} {about}{}{timer}, compared with {reference}",
        requests(slowdown.requests),
        micros(slowdown.mean_us)
    )
}
