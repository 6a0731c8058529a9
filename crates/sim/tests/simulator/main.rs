//! Tests of the simulator through its public interface.

mod counters;
mod harm;
mod hosts;
mod lab;
mod random_sites;
mod real_formats;
mod sites;
