//! Lustre text in, records out. No I/O and no clock.

pub mod df;
pub mod klog;
pub mod layout;
pub mod name;
pub mod nid;
