//! `lltop doctor`: `evidence` runs read-only probes on the nodes, `checks` judge what they
//! printed, and `fold` turns the judgements of many nodes into few lines.

mod checks;
mod evidence;
mod file_system;
mod findings;
mod fold;
mod plan;
mod remedy;
mod run;
mod thresholds;

pub use checks::names;
pub use plan::Plan;
pub use run::{MAX_NODES_AT_ONCE, Node, run};
pub use thresholds::Thresholds;
