//! Parses a node's system values from `/proc` and `/sys`, with a file for each group of values.

mod buddy;
mod cpu;
mod disk;
mod error;
mod ib;
mod inodes;
mod lnet;
mod lustre;
mod memory;
mod meter;
mod net;
mod nfs;
mod process;
mod reader;
mod response;
mod slab;
mod sockets;
mod tcp;
#[cfg(test)]
mod tests;
mod thermal;

pub use reader::NodeReader;
