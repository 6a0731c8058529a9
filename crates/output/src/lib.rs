//! Tables and frames as text, JSON and CSV. Colours are always written; the stream strips them.

pub mod checkup;
pub mod csv;
pub mod json;
pub mod load;
pub mod logs;
pub mod map;
pub mod nodes;
pub mod prometheus;
pub mod report;
pub mod schema;
pub mod stripe;
pub mod text;
pub mod wording;
