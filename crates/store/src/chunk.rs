//! Verifies and decompresses one frame's MCAP chunk. A size limit applies whatever length the file
//! claims.

use mcap::records::op;

use super::frame_error::FrameError;
use crate::limits::MAX_FRAME_BYTES;
use crate::seal::{PREFIX_BYTES, take};

pub const ZSTD_LEVEL: u8 = 9;

/// Returns the message payload of the chunk record at the start of `bytes`.
pub fn payload(bytes: &[u8]) -> Result<Vec<u8>, FrameError> {
    let (size, crc, compressed) = parts(bytes).ok_or(FrameError::Damaged)?;
    let size = usize::try_from(size)
        .ok()
        .filter(|&size| size <= MAX_FRAME_BYTES);
    let records = zstd::bulk::decompress(compressed, size.ok_or(FrameError::TooLarge)?)
        .map_err(|_| FrameError::Damaged)?;
    if crc32fast::hash(&records) != crc {
        return Err(FrameError::Damaged);
    }
    message(&records).map(Vec::from).ok_or(FrameError::Damaged)
}

/// Finds the message among a chunk's records. MCAP's own reader is not used, because it would also
/// decompress a nested chunk without a size limit.
fn message(mut records: &[u8]) -> Option<&[u8]> {
    const CHANNEL_SEQUENCE_AND_TWO_TIMES: usize = 22;
    loop {
        let [opcode] = take(&mut records)?;
        let length = usize::try_from(u64::from_le_bytes(take(&mut records)?)).ok()?;
        let body = records.split_off(..length)?;
        if opcode == op::MESSAGE {
            return body.get(CHANNEL_SEQUENCE_AND_TWO_TIMES..);
        }
    }
}

/// Returns the uncompressed size, the checksum and the compressed records.
fn parts(bytes: &[u8]) -> Option<(u64, u32, &[u8])> {
    const TWO_TIMES: usize = 16;
    let mut rest = bytes.get(PREFIX_BYTES + TWO_TIMES..)?;
    let size = u64::from_le_bytes(take(&mut rest)?);
    let crc = u32::from_le_bytes(take(&mut rest)?);
    rest = rest.strip_prefix(b"\x04\0\0\0zstd")?;
    let compressed_size = usize::try_from(u64::from_le_bytes(take(&mut rest)?)).ok()?;
    Some((size, crc, rest.get(..compressed_size)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decompression_bomb_is_rejected_whatever_size_it_claims() {
        let zeros = vec![0; MAX_FRAME_BYTES + 1];
        let compressed = zstd::bulk::compress(&zeros, 1).unwrap();
        for (claimed, why) in [(u64::MAX, FrameError::TooLarge), (100, FrameError::Damaged)] {
            let mut chunk = vec![0; PREFIX_BYTES + 16];
            chunk.extend(claimed.to_le_bytes());
            chunk.extend(b"crc!\x04\0\0\0zstd");
            chunk.extend((compressed.len() as u64).to_le_bytes());
            chunk.extend(&compressed);
            assert_eq!(payload(&chunk), Err(why));
        }
    }
}
