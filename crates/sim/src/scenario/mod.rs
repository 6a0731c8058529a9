//! The built-in scenarios. Each sets demand and faults, and never a latency.

mod benchmarks;
mod build;
mod draft;
mod failures;
mod overloads;
pub mod spec;
