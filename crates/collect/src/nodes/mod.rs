//! System figures from `/proc` and `/sys`: a file for each source, and the sampler over them.

mod answer;
mod buddy;
mod cpu;
mod disk;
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
mod roster;
mod sampler;
mod slab;
mod sockets;
mod tcp;
#[cfg(test)]
mod tests;
mod thermal;

pub use reader::NodeReader;
pub use sampler::{NodeFeed, Plan};
