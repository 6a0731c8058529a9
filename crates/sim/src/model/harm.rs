//! Who is harmed, and by what. Each cause is tested by solving the site again without it.

use std::collections::{BTreeMap, BTreeSet};

use super::cluster::Cluster;
use super::resource::Resource;
use super::route::Conditions;
use super::solver::{Solution, accepted_requests};
use crate::site::demand::Flow;
use crate::site::fault::{Fault, FaultKind};

/// A resource is relieved when the remaining jobs ask for less than this share of it.
const RELIEVED: f64 = 0.7;
/// A user with this share of a responsible user's load is responsible too.
const COMPARABLE_USER: f64 = 0.5;
/// A responsible user's job is named if it has this share of the load of the user's largest job.
const COMPARABLE_JOB: f64 = 0.1;

/// One cause, and the jobs that suffer from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Harm {
    /// What does the harm.
    pub cause: Cause,
    /// The jobs that would do better without it, in order of their index. There is at least one.
    pub victims: Vec<Victim>,
}

/// Why jobs are harmed.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// The fault with this index in the site.
    Fault(usize),
    /// Demand that healthy hardware could not meet either.
    Load {
        /// The jobs whose demand it is, largest first.
        jobs: Vec<Contributor>,
        /// The resources that they saturate.
        bottlenecks: Vec<Resource>,
    },
}

/// A job that is responsible for an overload.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contributor {
    /// The index of the job.
    pub job: usize,
    /// Its share of the use of the bottlenecks.
    pub share: f64,
}

/// A job that is harmed. The ratios cover only the part of its load that is affected.
#[derive(Clone, Debug, PartialEq)]
pub struct Victim {
    /// The index of the job.
    pub job: usize,
    /// The targets on which it is harmed, in order.
    pub targets: Vec<usize>,
    /// The share of the job's demand that is affected.
    pub affected_share: f64,
    /// How many times longer its requests take. It is infinite if some stall or fail.
    pub slowdown: f64,
    /// Its request rate, as a share of the rate without the cause.
    pub throughput: f64,
}

impl Harm {
    /// Requests that take this many times as long, or longer, count as harmed.
    pub const MIN_SLOWDOWN: f64 = 1.5;

    /// The targets on which any job is harmed, in order.
    pub fn targets(&self) -> Vec<usize> {
        let targets = self
            .victims
            .iter()
            .flat_map(|it| it.targets.iter().copied());
        BTreeSet::from_iter(targets).into_iter().collect()
    }
}

/// How one flow fares in one solution.
#[derive(Clone, Copy)]
struct Experience {
    /// The time that one second of its demand takes; infinite if requests stall or fail.
    time_s: f64,
    requests_per_s: f64,
}

impl Experience {
    fn is_worse_than(self, other: Self) -> bool {
        self.time_s > other.time_s && self.time_s >= Harm::MIN_SLOWDOWN * other.time_s
    }
}

/// One job's use of one resource, in seconds of work a second.
#[derive(Clone, Copy, Default)]
struct Usage {
    asked: f64,
    achieved: f64,
}

/// The flows that run at one time.
struct Moment<'a> {
    cluster: &'a Cluster,
    at: f64,
    flows: Vec<&'a Flow>,
}

impl Cluster {
    /// All harm at the time `at`: first by faults, and then by load.
    ///
    /// A fault is compared with the same site without that fault. Load is judged on the site without
    /// any faults, so a job is never blamed for saturating a broken disk. Heavy load that slows no
    /// other user's job, and a fault that no job runs into, are not listed.
    pub fn harm(&self, at: f64) -> Vec<Harm> {
        let flows = self.running_flows(at).collect();
        let moment = Moment {
            cluster: self,
            at,
            flows,
        };
        let healthy = moment.solve(&[], |_| true);
        let mut harm = moment.harm_by_faults(&healthy);
        harm.extend(moment.harm_by_load(&healthy));
        harm.retain(|harm| !harm.victims.is_empty());
        harm
    }
}

impl Moment<'_> {
    fn solve(&self, faults: &[&Fault], keep: impl Fn(&Flow) -> bool) -> Solution {
        let conditions = Conditions::new(self.cluster, faults, self.at);
        let flows = self.flows.iter().copied().filter(|flow| keep(flow));
        Solution::new(self.cluster, conditions, flows)
    }

    fn experience(&self, solution: &Solution, flow: &Flow) -> Experience {
        let site = self.cluster;
        let Some(route) = solution.conditions.route(site, flow) else {
            return Experience {
                time_s: f64::INFINITY,
                requests_per_s: 0.0,
            };
        };
        let mut steps = site.mixes[flow.mix].steps.iter();
        let has_failures = steps.any(|step| step.per_s > 0.0 && route.refusal(step.op).is_some());
        let asked: f64 = accepted_requests(site, flow, &route).map(|it| it.0).sum();
        let needed = solution.needed_in_flight(site, flow, &route);
        Experience {
            time_s: if has_failures { f64::INFINITY } else { needed },
            requests_per_s: asked * (route.max_in_flight / needed).min(1.0),
        }
    }

    /// The jobs whose flows, of those that `counts` accepts, do worse in `with` than in `without`.
    fn victims(
        &self,
        with: &Solution,
        without: &Solution,
        counts: impl Fn(&Flow) -> bool,
    ) -> Vec<Victim> {
        let mut by_job = BTreeMap::<usize, Vec<&Flow>>::new();
        for &flow in &self.flows {
            if let Some(job) = flow.job {
                by_job.entry(job).or_default().push(flow);
            }
        }
        let demand = |flow: &Flow| {
            let steps = self.cluster.mixes[flow.mix].steps.iter();
            flow.scale * steps.map(|step| step.per_s).sum::<f64>()
        };
        let victim = |(job, flows): (usize, Vec<&Flow>)| {
            let compare = |flow| (flow, [with, without].map(|it| self.experience(it, flow)));
            let compared = flows
                .iter()
                .copied()
                .filter(|flow| counts(flow))
                .map(compare);
            let harmed =
                Vec::from_iter(compared.filter(|(_, [now, usual])| now.is_worse_than(*usual)));
            let ratio = |figure: fn(&Experience) -> f64| {
                let sum = |side: usize| harmed.iter().map(|it| figure(&it.1[side])).sum::<f64>();
                sum(0) / sum(1)
            };
            let affected: f64 = harmed.iter().map(|it| demand(it.0)).sum();
            (!harmed.is_empty()).then(|| Victim {
                job,
                targets: Vec::from_iter(BTreeSet::from_iter(harmed.iter().map(|it| it.0.target))),
                affected_share: affected / flows.iter().copied().map(demand).sum::<f64>(),
                slowdown: ratio(|it| it.time_s),
                throughput: ratio(|it| it.requests_per_s),
            })
        };
        by_job.into_iter().filter_map(victim).collect()
    }

    fn harm_by_faults(&self, healthy: &Solution) -> Vec<Harm> {
        // A target stays where it failed over to, and recovers after its server is back.
        let may_matter = |fault: &Fault| match fault.kind {
            FaultKind::Failover { .. } | FaultKind::DeadServer { .. } => {
                fault.during.start <= self.at
            }
            _ => fault.is_active(self.at),
        };
        let faults = self.cluster.faults.iter().enumerate();
        let faults = Vec::from_iter(faults.filter(|(_, fault)| may_matter(fault)));
        if faults.is_empty() {
            return Vec::new();
        }
        let all_but = |omitted: Option<usize>| {
            let kept = faults.iter().filter(|(index, _)| Some(*index) != omitted);
            self.solve(&Vec::from_iter(kept.map(|it| it.1)), |_| true)
        };
        let actual = all_but(None);
        let is_harmed = |flow: &Flow| {
            self.experience(&actual, flow)
                .is_worse_than(self.experience(healthy, flow))
        };
        let harm = |&(index, fault): &(usize, &Fault)| {
            let victims = if faults.len() == 1 {
                self.victims(&actual, healthy, |_| true)
            } else {
                // Two faults may each be enough to do the same harm. Then removing one changes
                // nothing, so it is judged as if it were the only fault.
                match self.victims(&actual, &all_but(Some(index)), is_harmed) {
                    none if none.is_empty() => {
                        self.victims(&self.solve(&[fault], |_| true), healthy, is_harmed)
                    }
                    victims => victims,
                }
            };
            Harm {
                cause: Cause::Fault(index),
                victims,
            }
        };
        faults.iter().map(harm).collect()
    }

    /// Reports the use that `flow` makes of each saturated resource.
    fn bottlenecks(
        &self,
        solution: &Solution,
        flow: &Flow,
        mut report: impl FnMut(Resource, Usage),
    ) {
        let site = self.cluster;
        let Some(route) = solution.conditions.route(site, flow) else {
            return;
        };
        let pace = std::cell::LazyCell::new(|| solution.pace(site, flow, &route));
        let is_saturated = |resource| solution.queue(site, resource).stretch >= Harm::MIN_SLOWDOWN;
        for (per_s, request) in accepted_requests(site, flow, &route) {
            let threads = request
                .service
                .map(|it| Resource::Threads(route.server, it));
            let threads = threads.map(|it| (it, request.usage_us.iter().sum()));
            let hardware = route
                .resources(request.direction)
                .into_iter()
                .zip(request.usage_us);
            for (resource, usage_us) in hardware.chain(threads) {
                if usage_us > 0.0 && is_saturated(resource) {
                    let asked = per_s * usage_us / 1e6;
                    report(
                        resource,
                        Usage {
                            asked,
                            achieved: asked * *pace,
                        },
                    );
                }
            }
        }
    }

    fn harm_by_load(&self, healthy: &Solution) -> Vec<Harm> {
        let mut usage = BTreeMap::<Resource, BTreeMap<usize, Usage>>::new();
        for &flow in &self.flows {
            let Some(job) = flow.job else { continue };
            self.bottlenecks(healthy, flow, |resource, more| {
                let sum = usage.entry(resource).or_default().entry(job).or_default();
                sum.asked += more.asked;
                sum.achieved += more.achieved;
            });
        }
        let mut by_culprits = BTreeMap::<BTreeSet<usize>, Vec<Resource>>::new();
        for (&resource, jobs) in usage.iter().filter(|(_, jobs)| jobs.len() > 1) {
            let capacity = healthy.conditions.capacity(self.cluster, resource);
            let culprits = self.culprits(jobs, capacity.into());
            by_culprits.entry(culprits).or_default().push(resource);
        }
        let harm = |(culprits, bottlenecks): (BTreeSet<usize>, Vec<Resource>)| {
            let used = |job: Option<usize>| {
                let uses = bottlenecks.iter().flat_map(|resource| &usage[resource]);
                let own = uses.filter(|(user, _)| job.is_none_or(|job| job == **user));
                own.map(|(_, usage)| usage.achieved).sum::<f64>()
            };
            let total = used(None);
            let contributor = |&job: &usize| Contributor {
                job,
                share: used(Some(job)) / total,
            };
            let mut jobs = Vec::from_iter(culprits.iter().map(contributor));
            jobs.sort_by(|a, b| b.share.total_cmp(&a.share));
            Harm {
                victims: self.victims_of_load(healthy, &culprits, &bottlenecks),
                cause: Cause::Load { jobs, bottlenecks },
            }
        };
        by_culprits.into_iter().map(harm).collect()
    }

    fn uid(&self, job: usize) -> u32 {
        self.cluster.jobs[job].user.uid
    }

    /// The jobs that saturate one resource. Users are ranked rather than jobs, because one user may
    /// run hundreds of small ones.
    fn culprits(&self, jobs: &BTreeMap<usize, Usage>, capacity: f64) -> BTreeSet<usize> {
        let mut by_user = BTreeMap::<u32, Vec<(usize, Usage)>>::new();
        for (&job, &usage) in jobs {
            by_user.entry(self.uid(job)).or_default().push((job, usage));
        }
        let achieved = |jobs: &[(usize, Usage)]| jobs.iter().map(|it| it.1.achieved).sum::<f64>();
        let mut users = Vec::from_iter(by_user.into_values());
        users.sort_by(|a, b| achieved(b).total_cmp(&achieved(a)));
        let mut remaining: f64 = jobs.values().map(|usage| usage.asked).sum();
        let (mut culprits, mut least_needed) = (BTreeSet::new(), 0.0);
        for jobs in users {
            if culprits.is_empty() || remaining > RELIEVED * capacity {
                least_needed = achieved(&jobs);
            } else if achieved(&jobs) < COMPARABLE_USER * least_needed {
                break;
            }
            let largest = jobs.iter().map(|it| it.1.achieved).fold(0.0, f64::max);
            for (job, usage) in jobs
                .iter()
                .filter(|it| it.1.achieved >= COMPARABLE_JOB * largest)
            {
                culprits.insert(*job);
                remaining -= usage.asked;
            }
        }
        culprits
    }

    fn victims_of_load(
        &self,
        healthy: &Solution,
        culprits: &BTreeSet<usize>,
        bottlenecks: &[Resource],
    ) -> Vec<Victim> {
        let is_of =
            |flow: &Flow, jobs: &BTreeSet<usize>| flow.job.is_some_and(|it| jobs.contains(&it));
        let is_exposed = |flow: &Flow| {
            let mut found = false;
            self.bottlenecks(healthy, flow, |it, _| {
                found |= bottlenecks.binary_search(&it).is_ok()
            });
            found
        };
        let without = |jobs: &BTreeSet<usize>| self.solve(&[], |flow| !is_of(flow, jobs));
        let is_bystander = |flow: &Flow| !is_of(flow, culprits) && is_exposed(flow);
        let mut victims = self.victims(healthy, &without(culprits), is_bystander);

        // Several responsible users also slow each other. To bound the cost, they are split into
        // two groups, and each group is compared with the site without the other.
        let users = BTreeSet::from_iter(culprits.iter().map(|&job| self.uid(job)));
        let alternate = BTreeSet::from_iter(users.into_iter().step_by(2));
        let (first, second): (BTreeSet<_>, BTreeSet<_>) = culprits
            .iter()
            .partition(|&&job| alternate.contains(&self.uid(job)));
        if !second.is_empty() {
            for (own, others) in [(&first, &second), (&second, &first)] {
                let is_own = |flow: &Flow| is_of(flow, own) && is_exposed(flow);
                victims.extend(self.victims(healthy, &without(others), is_own));
            }
        }
        victims.sort_by_key(|victim| victim.job);
        victims
    }
}
