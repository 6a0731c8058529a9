//! What a kind of frame must offer to be recorded.

use lltop_model::timeline::Remembered;
use rmp_serde::decode::{Deserializer, ReadRefReader};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::census;

/// A kind of frame. Its payload is the version byte, then what [`Subject::encode`] gives.
pub trait Subject: Remembered + Sized + Send + Sync + 'static {
    /// The MCAP topic, which also stands in file names: up to 16 lower-case letters.
    const TOPIC: &'static str;

    /// Readers refuse a higher one, so raise it only for a change that they would misread.
    /// A new field needs no new version: readers skip the fields that they do not know.
    const VERSION: u8;

    /// Runs on the recorder's thread.
    fn encode(&self) -> Result<Vec<u8>, String>;

    /// As [`Subject::encode`], but it may give up detail to compress to about `bytes`.
    fn encode_within(&self, _bytes: usize) -> Result<Vec<u8>, String> {
        self.encode()
    }

    /// `version` is at most [`Subject::VERSION`].
    fn decode(version: u8, body: &[u8]) -> Result<Self, String>;
}

/// MessagePack with named fields.
pub fn pack(wire: &impl Serialize) -> Result<Vec<u8>, String> {
    rmp_serde::to_vec_named(wire).map_err(|error| error.to_string())
}

pub fn unpack<W: DeserializeOwned>(body: &[u8]) -> Result<W, String> {
    census::check(body)?;
    // serde quotes a text that it did not expect, however long.
    W::deserialize(&mut deserializer(body))
        .map_err(|error| error.to_string().chars().take(200).collect())
}

pub(crate) fn deserializer(body: &[u8]) -> Deserializer<ReadRefReader<'_, [u8]>> {
    let mut deserializer = Deserializer::from_read_ref(body);
    deserializer.set_max_depth(32);
    deserializer
}
