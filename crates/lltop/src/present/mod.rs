//! Joins frames to the screen or to the renderer that the flags ask for.

pub mod load;
pub mod nodes;
mod presenter;

pub use presenter::Presenter;
