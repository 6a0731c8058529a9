//! Parsers for the text that Lustre's commands, parameter files and kernel messages produce.
//!
//! Nothing here does I/O or reads the clock. Input may be truncated or damaged, so no parser
//! panics, and a value that cannot be read is reported as missing.

#![warn(missing_docs)]

pub mod accounting;
mod aligned;
pub mod brw;
pub mod changelog;
pub mod client;
mod cursor;
pub mod devices;
pub mod df;
pub mod fid;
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
pub mod open_files;
pub mod param;
pub mod pools;
pub mod quota;
pub mod recovery;
pub mod stats;
