//! The reasons why a frame cannot be written or read.

/// Why one frame cannot be encoded or decoded. Each message continues a sentence about the frame.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    /// The frame is over the size limit.
    #[error("it is larger than the limit of 32 MiB a frame")]
    TooLarge,
    /// The frame has too many values of one kind.
    #[error("it has more than the limit of {limit} {what}")]
    TooMany {
        /// The limit that was exceeded.
        limit: usize,
        /// What was counted, in the plural.
        what: &'static str,
    },
    /// A traffic table has more cells than a frame can hold.
    #[error("it has too many cells")]
    TooManyCells,
    /// The frame's chunk is malformed or fails its checksum.
    #[error("its bytes are damaged")]
    Damaged,
    /// The columns of a table have different lengths, or refer to entries that do not exist.
    #[error("its columns do not fit together")]
    InconsistentColumns,
    /// The named node source has the wrong number of values for its items.
    #[error("the values of {0} do not fit its items")]
    InconsistentValues(String),
    /// The frame's content is invalid. This is the message of the library that rejected it.
    #[error("{0}")]
    Invalid(String),
}

impl FrameError {
    /// Keeps only the start of the message, because serde quotes unexpected text in full.
    pub(crate) fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string().chars().take(200).collect())
    }
}
