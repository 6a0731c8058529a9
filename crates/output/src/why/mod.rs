//! The output of `lltop why`.

mod checks;
pub mod data;
pub mod page;
