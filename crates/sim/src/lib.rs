//! A simulated cluster that prints real formats and knows its true rates.
//!
//! It shares no code with the parsers, or the two would share their mistakes.

pub mod klog;
pub mod load;
pub mod nodes;
pub mod sick;
