//! The reasons why the output of `lfs getstripe` cannot be parsed.

/// A layout that could not be parsed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the layout at line {line} {problem}")]
pub struct Unreadable {
    /// The line at which the layout starts, counted from 1.
    pub line: usize,
    /// What is wrong with the layout.
    pub problem: Problem,
}

/// The limit on layouts plus components in one text.
pub(super) const MAX_LAYOUTS_AND_COMPONENTS: usize = 200_000;
/// The limit on components in one layout. Lustre stores a layout in 64 KiB, which is room for fewer
/// than 1,000.
pub(super) const MAX_COMPONENTS: usize = 2000;

const SAVE_AGAIN: &str = "save the whole output of `lfs getstripe FILE`";

/// What is wrong with a layout. Each message continues "the layout at line N".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each variant is described by its message")]
pub enum Problem {
    #[error(
        "is over the limit of {MAX_LAYOUTS_AND_COMPONENTS} layouts and components; save fewer layouts in one file"
    )]
    TooManyLayouts,
    #[error("is over the limit of {MAX_COMPONENTS} components")]
    TooManyComponents,
    #[error("has no components; {SAVE_AGAIN}")]
    NoComponents,
    #[error("has extents that overlap: one ends at {end}, and the next starts at {next_start}")]
    Overlap { end: u64, next_start: u64 },
    #[error("has '{value}' for {name}")]
    InvalidValue { name: &'static str, value: String },
    #[error("lacks {0}; {SAVE_AGAIN}")]
    MissingField(&'static str),
    #[error("is foreign: its data is stored outside Lustre")]
    Foreign,
    #[error("has an extent that ends before it starts")]
    NegativeExtent,
    #[error("has parity components, which lltop cannot map")]
    Parity,
    #[error("has a stripe size of {0}, which is not a multiple of 64 KiB")]
    UnalignedStripeSize(u64),
    #[error("has {stripes} stripes but lists {objects} objects; {SAVE_AGAIN}")]
    WrongObjectCount { stripes: i32, objects: usize },
    #[error("has objects but a stripe size of 0")]
    ZeroStripeSize,
    #[error("lists objects without the flag init; {SAVE_AGAIN}")]
    ObjectsWithoutInit,
    #[error("has the pattern '{0}', which lltop cannot map")]
    UnknownPattern(String),
}
