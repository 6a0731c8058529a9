//! What the sources of a server's exports and jobs share: both stream a large response into a
//! baseline, through the awk filter if the server is large.

mod filter;
pub(super) mod intake;
pub(super) mod reader;
pub(crate) mod state;
mod throttle;
