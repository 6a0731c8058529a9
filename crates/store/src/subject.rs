//! The trait that a type of frame implements so that it can be recorded.

use lltop_model::timeline::HistoryItem;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frame_error::FrameError;
use crate::census;

/// A type of frame that can be recorded. Its payload is the version byte, followed by the result of
/// [`Subject::encode`].
pub trait Subject: HistoryItem + Sized + Send + Sync + 'static {
    /// The MCAP topic, which also appears in file names. It has up to 16 lower-case letters.
    const TOPIC: &'static str;

    /// The format version. Readers reject a higher version than they know, so increase it only for
    /// a change that they would misread. A new field does not need one, because readers skip
    /// unknown fields.
    const VERSION: u8;

    /// Serializes the frame. This runs on the recorder's thread.
    fn encode(&self) -> Result<Vec<u8>, FrameError>;

    /// Like [`Subject::encode`], but may drop detail so that the result compresses to about
    /// `bytes`.
    fn encode_within(&self, _bytes: usize) -> Result<Vec<u8>, FrameError> {
        self.encode()
    }

    /// Deserializes a frame. `version` is at most [`Subject::VERSION`].
    fn decode(version: u8, body: &[u8]) -> Result<Self, FrameError>;
}

/// Serializes a value as MessagePack with named fields.
pub fn pack(wire: &impl Serialize) -> Result<Vec<u8>, FrameError> {
    rmp_serde::to_vec_named(wire).map_err(FrameError::invalid)
}

/// Deserializes untrusted MessagePack, after checking that it is within the size limits.
pub fn unpack<W: DeserializeOwned>(body: &[u8]) -> Result<W, FrameError> {
    census::check(body)?;
    W::deserialize(&mut census::deserializer(body)).map_err(FrameError::invalid)
}
