//! The interactive screens.
//!
//! [`run`] owns the terminal, time travel, prompts, help and the key bar. A [`Screen`] draws one
//! kind of frame in the space that is left, from the parts in [`header`], [`table`] and [`graph`].
//! [`load`] is the screen of Lustre load.

mod event_loop;
pub mod graph;
pub mod header;
pub mod keys;
pub mod load;
pub mod nodes;
pub mod page;
mod player;
mod shell;
mod source;
mod strip;
pub mod style;
pub mod table;
mod terminal;

pub use event_loop::run;
pub use player::Player;
pub use ratatui;
pub use shell::{Reply, Screen, Shell};
pub use source::{FrameSource, Sender};
