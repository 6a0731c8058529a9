//! A simulated Lustre cluster in which latency follows from load and faults.
//!
//! A [`Site`] is plain data: hardware, the demand of jobs, and faults. A [`Cluster`] is a solved
//! site. It prints what real hosts print ([`Cluster::respond`]), and it knows the exact traffic
//! ([`Cluster::truth`]) and who was harmed by what ([`Cluster::harm`]). Each of these is a pure
//! function of the site and the time.
//!
//! Times are seconds from the start of the scenario. The hosts booted before that, so times may be
//! negative. The crate shares no code with the parsers, so that the two cannot share a mistake.
//!
//! ```
//! use lltop_sim::{Cause, Cluster, Fault, FaultKind, Mix, Op, Site, Size, Step, User};
//!
//! let mut site = Site::idle(&Size::default());
//! let job = site.add_job("writer", User::ALL[0], 0..4, 0.0..600.0);
//! let writes = Mix::new(8.0, &[Step::io(Op::Write, 100.0, 1 << 20)]);
//! site.add_load(job, site.osts(), writes);
//! let target = site.osts().start;
//! let slow = FaultKind::SlowDisk { target, reads: 1.0, writes: 50.0 };
//! site.faults.push(Fault::new(slow, 60.0..120.0));
//!
//! let cluster = Cluster::from_site(site)?;
//! assert!(cluster.harm(30.0).is_empty());
//! let harm = &cluster.harm(90.0)[0];
//! assert_eq!(harm.cause, Cause::Fault(0));
//! assert_eq!(harm.victims[0].targets, [target]);
//! # Ok::<(), lltop_sim::SiteError>(())
//! ```

#![warn(missing_docs)]

mod host;
mod lctl;
mod model;
mod scenario;
mod site;

pub use host::shell::Outcome;
pub use lctl::get_param::Exit;
pub use model::cluster::Cluster;
pub use model::harm::{Cause, Contributor, Harm, Victim};
pub use model::placement::Reach;
pub use model::resource::Resource;
pub use model::traffic::Traffic;
pub use scenario::spec::{Scenario, Spec};
pub use site::demand::{Flow, Job, JobIds, Mix, Step, User, Wave};
pub use site::description::{ExpectedFinding, History, Site};
pub use site::fault::{Fault, FaultKind};
pub use site::hardware::{Backend, Client, Disk, Link, Role, Server, Target};
pub use site::layout::Size;
pub use site::op::{Direction, Op, Service};
pub use site::validate::SiteError;
pub use site::version::Version;
