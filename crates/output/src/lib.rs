//! Formats frames, tables and observations as text, JSON, CSV, HTML and Prometheus metrics. Text is
//! always written with colours; the output stream strips them if they are off.

#![warn(missing_docs)]

pub mod checkup;
pub mod comparison;
pub mod csv;
mod finding;
pub mod job;
pub mod json;
pub mod load;
pub mod logs;
pub mod map;
pub mod nodes;
pub mod prometheus;
pub mod report;
pub mod schema;
pub mod stripe;
pub mod text;
pub mod trace;
pub mod usage;
pub mod why;
pub mod wording;
