//! Requests wait long for a thread on a server.

use lltop_model::entity::Entity;
use lltop_model::observation::{Detail, LoadAdvice, LoadEvidence, ObservationKind, Rule};
use lltop_model::series::Series;
use lltop_model::status::{Server, Service, State};

use super::rule::{Checked, LackedData, Window, stale_if};
use super::scene::{Scene, TargetLoad};

/// A free thread takes a request within some tens of microseconds.
const MIN_WAIT_US: f64 = 10_000.0;

/// The mean number of waiting requests. Fewer are a short delay, not a queue.
const MIN_WAITING: f64 = 2.0;

/// Requests in one frame. With fewer, one slow request decides the mean.
const MIN_REQUESTS: u64 = 30;

struct Queue<'a> {
    service: &'a Service,
    per_s: f64,
    wait_us: f64,
}

/// Services are judged apart, since a busy quick one would hide a stuck one.
fn longest<'a>(services: impl IntoIterator<Item = &'a Service>) -> Option<Queue<'a>> {
    let queue = |service: &'a Service| {
        let per_s = service.rate(Series::QueueWait)?;
        let wait_us = service.mean_wait_us(MIN_REQUESTS)?;
        let is_long = wait_us >= MIN_WAIT_US && per_s * wait_us / 1e6 >= MIN_WAITING;
        is_long.then_some(Queue {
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

/// A detail for another rule's finding, if requests queue on its target's server.
pub(super) fn wait_on(scene: &Scene, target: &TargetLoad) -> Option<Detail> {
    let Queue { wait_us, .. } = longest(scene.services(target.server, target.target.kind()))?;
    Some(Detail::QueueWait { wait_us })
}

/// Reports all servers with a long queue in one finding.
pub(super) struct Queueing;

impl Rule<Window<'_>, Checked> for Queueing {
    fn kind(&self) -> ObservationKind {
        ObservationKind::Queueing
    }

    fn check(&self, window: &Window) -> Checked {
        let servers = &window.scene.frame.hosts;
        let mut services = servers.iter().flat_map(|server| &server.services);
        services
            .find_map(|it| it.rate(Series::QueueWait))
            .ok_or(LackedData)?;
        let mut queues: Vec<(&Server, Queue)> = servers
            .iter()
            .filter_map(|server| Some((server, longest(&server.services)?)))
            .collect();
        queues.sort_by(|a, b| b.1.wait_us.total_cmp(&a.1.wait_us));
        let Some((server, worst)) = queues.first() else {
            return Ok(Vec::new());
        };
        let evidence = LoadEvidence::ThreadWait {
            server: server.name.clone(),
            service: worst.service.name.clone(),
            wait_us: worst.wait_us,
            requests_per_s: worst.per_s,
        };
        let advice = [
            LoadAdvice::ShowServerUsers {
                server: server.name.clone(),
            },
            LoadAdvice::CheckThreads {
                server: server.name.clone(),
                service: worst.service.name.clone(),
                is_metadata: worst.service.is_metadata(),
            },
        ];
        let finding = self
            .finding(evidence)
            .at(queues.iter().map(|(it, _)| Entity::Host(it.name.clone())))
            .with_details(stale_if(server.state != State::Ok))
            .with_advice(advice);
        Ok(vec![finding])
    }
}
