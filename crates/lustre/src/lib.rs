//! Lustre text in, records out. No I/O and no clock.

mod aligned;
pub mod brw;
pub mod changelog;
pub mod client;
mod cursor;
pub mod devices;
pub mod df;
pub mod health;
pub mod hsm;
pub mod import;
pub mod jobstats;
pub mod klog;
pub mod layout;
pub mod lnetctl;
pub mod mounts;
pub mod name;
pub mod nid;
pub mod param;
pub mod pools;
pub mod quota;
pub mod recovery;
pub mod stats;
