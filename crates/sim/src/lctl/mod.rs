//! What `lctl get_param` prints on simulated servers and clients.

mod accounting;
mod brw_stats;
mod client;
mod exports;
pub mod get_param;
mod imports;
mod job_stats;
mod lines;
mod params;
mod pattern;
mod server;
mod services;
mod tally;
mod text;
