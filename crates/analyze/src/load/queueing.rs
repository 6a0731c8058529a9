//! Requests wait long for a thread on a server.

use lltop_model::finding::Culprit;
use lltop_model::status::{Server, Service, State};
use lltop_model::text::or_placeholder;
use lltop_model::units;

use super::scene::{Scene, TargetLoad};
use super::{Draft, Verdict, words};

/// A free thread takes a request within some tens of microseconds.
const LEAST_WAIT_US: f64 = 10_000.0;

/// How many requests are waiting at an average moment: fewer is a hiccup, not a queue.
const LEAST_WAITING: f64 = 2.0;

/// In one frame. Fewer, and one straggler decides the mean.
const LEAST_REQUESTS: u64 = 30;

struct Queue<'a> {
    service: &'a Service,
    per_s: f64,
    wait_us: f64,
}

/// Services are judged apart, since a busy quick one would hide a stuck one.
fn longest<'a>(services: impl IntoIterator<Item = &'a Service>) -> Option<Queue<'a>> {
    let queue = |service: &'a Service| {
        let (per_s, wait_us) = Service::combined([service]);
        let (per_s, wait_us) = per_s.zip(wait_us)?;
        let is_long = wait_us >= LEAST_WAIT_US && per_s * wait_us / 1e6 >= LEAST_WAITING;
        (is_long && service.requests >= LEAST_REQUESTS).then_some(Queue {
            service,
            per_s,
            wait_us,
        })
    };
    services
        .into_iter()
        .filter_map(queue)
        .max_by(|a, b| (a.per_s * a.wait_us).total_cmp(&(b.per_s * b.wait_us)))
}

/// The end of another finding's message, if requests queue on its target's server.
pub(super) fn remark(scene: &Scene, target: &TargetLoad) -> String {
    let queue = longest(scene.services(target.server, target.target.kind()));
    queue.map_or_else(String::new, |it| {
        format!("; requests wait {} there", units::micros(it.wait_us))
    })
}

pub(super) fn check(scene: &Scene) -> Verdict {
    let servers = &scene.frame.servers;
    servers
        .iter()
        .flat_map(|server| &server.services)
        .find(|it| it.span_s.is_some())?;
    let mut queues: Vec<(&Server, Queue)> = servers
        .iter()
        .filter_map(|server| Some((server, longest(&server.services)?)))
        .collect();
    queues.sort_by(|a, b| b.1.wait_us.total_cmp(&a.1.wait_us));
    let Some(((server, worst), others)) = queues.split_first() else {
        return Some(Vec::new());
    };
    let mut message = format!(
        "requests to {} wait {} for a thread of its {} service, at {} a second",
        words::list(&[&server.name]),
        units::micros(worst.wait_us),
        words::list(&[&worst.service.name]),
        units::rate(worst.per_s),
    );
    if !others.is_empty() {
        let names: Vec<&str> = others.iter().map(|(server, _)| &*server.name).collect();
        message += &format!("; they queue on {} too", words::list(&names));
    }
    let name = or_placeholder(&server.name, "SERVER");
    let advice = format!(
        "See who keeps it busy with `--filter server={name}`. On {name}, \
         `lctl get_param '{}.{}.threads_*'` shows whether all threads are started.",
        if worst.service.is_metadata() {
            "mds.MDS"
        } else {
            "ost.OSS"
        },
        or_placeholder(&worst.service.name, "SERVICE"),
    );
    Some(vec![Draft {
        who: Culprit::default(),
        places: queues
            .iter()
            .map(|(server, _)| server.name.to_string())
            .collect(),
        share: None,
        message,
        advice,
        held: server.state != State::Ok,
    }])
}
