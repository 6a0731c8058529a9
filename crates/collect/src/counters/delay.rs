//! When a record was read, relative to its target.

/// How long after its target's base time a record was read.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Delay {
    pub seconds: f32,
    /// It may be up to a second too short.
    pub is_rough: bool,
}
