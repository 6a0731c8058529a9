//! The output of `lltop usage`.

pub mod data;
pub mod page;
