//! The built-in scenarios. Each sets demand and faults, and never a latency.

mod benchmarks;
mod build;
mod draft;
mod failures;
mod overloads;
mod single_faults;
pub mod spec;
