//! One frame's chunk, checked and unpacked within a limit that no length in the file can raise.

use mcap::records::op;

use crate::limits::{FRAME_TOO_LARGE, MAX_FRAME_BYTES};
use crate::seal::{PREFIX_BYTES, take};

pub const ZSTD_LEVEL: u8 = 9;

/// The payload of the message in the chunk record that `bytes` starts with.
pub fn payload(bytes: &[u8]) -> Result<Vec<u8>, &'static str> {
    const DAMAGED: &str = "its bytes are damaged";
    let (size, crc, packed) = parts(bytes).ok_or(DAMAGED)?;
    let size = usize::try_from(size)
        .ok()
        .filter(|&size| size <= MAX_FRAME_BYTES);
    let records =
        zstd::bulk::decompress(packed, size.ok_or(FRAME_TOO_LARGE)?).map_err(|_| DAMAGED)?;
    if crc32fast::hash(&records) != crc {
        return Err(DAMAGED);
    }
    message(&records).map(Vec::from).ok_or(DAMAGED)
}

/// MCAP's own reader would also unpack a chunk within the chunk, to any size.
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

/// The unpacked size, the checksum and the packed records.
fn parts(bytes: &[u8]) -> Option<(u64, u32, &[u8])> {
    const TWO_TIMES: usize = 16;
    let mut rest = bytes.get(PREFIX_BYTES + TWO_TIMES..)?;
    let size = u64::from_le_bytes(take(&mut rest)?);
    let crc = u32::from_le_bytes(take(&mut rest)?);
    rest = rest.strip_prefix(b"\x04\0\0\0zstd")?;
    let packed_size = usize::try_from(u64::from_le_bytes(take(&mut rest)?)).ok()?;
    Some((size, crc, rest.get(..packed_size)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bomb_is_refused_whatever_size_it_claims() {
        let zeros = vec![0; MAX_FRAME_BYTES + 1];
        let packed = zstd::bulk::compress(&zeros, 1).unwrap();
        for (claimed, why) in [(u64::MAX, FRAME_TOO_LARGE), (100, "its bytes are damaged")] {
            let mut chunk = vec![0; PREFIX_BYTES + 16];
            chunk.extend(claimed.to_le_bytes());
            chunk.extend(b"crc!\x04\0\0\0zstd");
            chunk.extend((packed.len() as u64).to_le_bytes());
            chunk.extend(&packed);
            assert_eq!(payload(&chunk), Err(why));
        }
    }
}
