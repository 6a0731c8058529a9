//! Pure judgements: what stands out, why, and what to do next.

pub mod load;
pub mod logs;
pub mod outliers;
pub mod stripe;
