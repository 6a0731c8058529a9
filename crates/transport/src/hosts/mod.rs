//! Expands ClusterShell node sets, and checks that host names are safe to pass to ssh.

mod error;
pub mod groups;
pub(crate) mod limits;
pub(crate) mod name;
mod pattern;
mod set;

pub use error::Error;
pub use limits::MAX_HOSTS;
pub use name::{check, check_user};
pub use set::{expand, expand_all, expand_in_order, expand_with};
