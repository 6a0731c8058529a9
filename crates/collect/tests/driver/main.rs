//! When the driver runs each source of a server, and what frames say about it. The clock is paused.

mod kernel_log;
mod server;
mod timing;
