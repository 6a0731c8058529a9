//! The screens, drawn into a buffer from frames built by hand.

mod frames;
mod overview;
mod problems;
mod robustness;
mod time_travel;
mod trace;
mod views;
