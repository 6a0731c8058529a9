//! Live hosts, the demo, saved text or a recording go in, and finished frames come out.
//!
//! A live run joins one [`run::Feed`] to one [`run::Consumer`] in [`run::run`], which also owns the
//! signals, the memory watch and the recorder. Frames of the [`past`] are read on demand instead.
//! [`logs`], [`map`] and [`stripe`] gather the data of the commands that print one document.

#![warn(missing_docs)]

pub mod batch;
pub mod demo;
pub mod dry_run;
mod error;
pub mod job;
mod job_not_found;
pub mod load;
pub mod logs;
pub mod map;
pub mod memory;
mod no_data;
pub mod nodes;
pub mod past;
mod purpose;
pub mod recorder;
pub mod run;
pub mod runtime;
pub mod stripe;
pub mod trace;
pub mod usage;
pub mod warning;

pub use error::Error;
pub use job_not_found::JobNotFound;
pub use no_data::NoData;
pub use purpose::Purpose;
pub mod why;
