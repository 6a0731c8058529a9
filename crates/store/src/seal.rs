//! The seal: a private MCAP record that follows each frame's chunk. It shows that the frame is
//! complete and holds the data for the index. Its signature can be searched for when the lengths
//! before it are damaged.

use jiff::Timestamp;
use lltop_model::timeline::Mark;

pub const OPCODE: u8 = 0x80;
/// This is not valid UTF-8, so it cannot occur in any text.
const SIGNATURE: &[u8; 8] = b"\xFFlltop\xFE\x01";
const TOPIC_BYTES: usize = 16;
const BODY_BYTES: usize = 82;
/// An MCAP record starts with its opcode and its length.
pub const PREFIX_BYTES: usize = 9;
pub const RECORD_BYTES: usize = PREFIX_BYTES + BODY_BYTES;

#[derive(Debug, Clone, PartialEq)]
pub struct Seal {
    pub version: u8,
    pub topic: String,
    /// A random ID that each recorder chooses when it starts.
    pub run: u64,
    /// The frame's number within the run. Frames that could not be written also use up a number.
    pub sequence: u32,
    /// The distance from the start of the frame's chunk to the start of this record.
    pub frame_bytes: u64,
    pub time: Timestamp,
    pub mark: Mark,
}

impl Seal {
    pub fn body(&self) -> Vec<u8> {
        let mut body = SIGNATURE.to_vec();
        body.push(self.version);
        body.extend(self.topic.bytes().chain([0; TOPIC_BYTES]).take(TOPIC_BYTES));
        body.extend(self.run.to_le_bytes());
        body.extend(self.sequence.to_le_bytes());
        body.extend(self.frame_bytes.to_le_bytes());
        body.extend(nanoseconds(self.time).to_le_bytes());
        for value in [self.mark.span_s, self.mark.bytes_per_s, self.mark.req_per_s] {
            body.extend(value.unwrap_or(f64::NAN).to_le_bytes());
        }
        body.push(self.mark.complete.into());
        body.extend(crc32fast::hash(&body).to_le_bytes());
        body
    }

    /// Parses the record at the start of `bytes`, if it is a valid seal.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let (body, crc) = bytes.get(PREFIX_BYTES..RECORD_BYTES)?.split_last_chunk()?;
        let mut rest = body.strip_prefix(SIGNATURE)?;
        if crc32fast::hash(body) != u32::from_le_bytes(*crc) {
            return None;
        }
        let [version] = take(&mut rest)?;
        let topic: [u8; TOPIC_BYTES] = take(&mut rest)?;
        let run = u64::from_le_bytes(take(&mut rest)?);
        let sequence = u32::from_le_bytes(take(&mut rest)?);
        let frame_bytes = u64::from_le_bytes(take(&mut rest)?);
        let time = Timestamp::from_nanosecond(u64::from_le_bytes(take(&mut rest)?).into()).ok()?;
        let mut value = || Some(f64::from_le_bytes(take(&mut rest)?)).filter(|x| x.is_finite());
        let mark = Mark {
            time: Some(time),
            span_s: value(),
            bytes_per_s: value(),
            req_per_s: value(),
            complete: rest == [1],
        };
        Some(Self {
            version,
            topic: str::from_utf8(&topic).ok()?.trim_end_matches('\0').into(),
            run,
            sequence,
            frame_bytes,
            time,
            mark,
        })
    }

    /// Returns the offset and content of the first valid seal in `bytes`.
    pub fn find(bytes: &[u8]) -> Option<(usize, Self)> {
        memchr::memmem::find_iter(bytes, SIGNATURE)
            .filter_map(|at| at.checked_sub(PREFIX_BYTES))
            .find_map(|at| Some((at, Self::read(&bytes[at..])?)))
    }
}

/// Converts a time to MCAP's format: unsigned nanoseconds of Unix time.
pub fn nanoseconds(time: Timestamp) -> u64 {
    time.as_nanosecond().clamp(0, u64::MAX.into()) as u64
}

pub fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}
