//! Lustre text in, records out. No I/O and no clock.

mod cursor;
pub mod df;
pub mod import;
pub mod jobstats;
pub mod klog;
pub mod layout;
pub mod mounts;
pub mod name;
pub mod nid;
pub mod param;
pub mod recovery;
pub mod stats;
