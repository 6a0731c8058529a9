//! Layouts from a real path, from saved `lfs` output, or from the options of `lfs setstripe`.

mod defaults;
mod error;
mod live;
mod plan;
mod saved;

pub use error::{ProgramError, StripeError};
pub use plan::{StripeRequest, reports};
pub use saved::without_host_prefixes;
