//! The interactive screens.
//!
//! [`run`] owns the terminal, the movement through time, the prompts, the help and the key bar. A
//! [`Screen`] draws one kind of frame in the remaining space, using the modules `header`, `table`
//! and `graph`. [`load`] shows Lustre load, and [`nodes`] shows system metrics.

#![warn(missing_docs)]

mod event_loop;
mod graph;
mod header;
pub mod keys;
pub mod load;
pub mod nodes;
pub mod page;
mod player;
mod shell;
mod source;
mod strip;
pub mod style;
mod table;
mod terminal;

pub use event_loop::run;
pub use player::Player;
pub use ratatui;
pub use shell::{Reply, Screen, Shell};
pub use source::{FrameSource, Sender};
