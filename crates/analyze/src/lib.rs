//! Pure judgements: what stands out, why, and what to do next.

pub mod outliers;
pub mod stripe;
