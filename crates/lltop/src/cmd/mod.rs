//! One module a command: its flags and its wiring.

pub mod compare;
pub mod completions;
pub mod demo;
pub mod doctor;
pub mod export;
pub mod files;
pub mod job;
pub mod live;
pub mod logs;
pub mod manual;
pub mod map;
pub mod nodes;
pub mod ps;
pub mod record;
pub mod replay;
pub mod report;
pub mod stripe;
pub mod usage;
pub mod why;
