//! What a probe printed. Hundreds of nodes are in work at once, each with megabytes of repetitive
//! text, so it is kept compressed except while a check reads it.

use std::ops::Deref;
use std::sync::OnceLock;

use lltop_transport::Sink;

const CHUNK_BYTES: usize = 64 << 10;
/// Less than this is not worth compressing.
const MIN_CHUNK_BYTES: usize = 2 << 10;

#[derive(Debug, Clone, Default)]
pub struct Output {
    chunks: Vec<Chunk>,
    /// The lines after the last chunk.
    tail: Vec<u8>,
    text: OnceLock<String>,
}

#[derive(Debug, Clone)]
struct Chunk {
    compressed: Box<[u8]>,
    length: usize,
}

impl Output {
    /// Frees the text, which is made again when it is next read.
    pub(super) fn compact(&mut self) {
        self.text.take();
        if self.tail.len() >= MIN_CHUNK_BYTES {
            self.compress_tail();
        }
        self.tail.shrink_to_fit();
    }

    fn compress_tail(&mut self) {
        if let Ok(compressed) = zstd::bulk::compress(&self.tail, 1) {
            self.chunks.push(Chunk {
                compressed: compressed.as_slice().into(),
                length: self.tail.len(),
            });
            self.tail.clear();
        }
    }
}

impl Sink for Output {
    fn lines(&mut self, lines: &[u8]) {
        self.text.take();
        self.tail.extend_from_slice(lines);
        if self.tail.len() >= CHUNK_BYTES {
            self.compress_tail();
        }
    }
}

impl Deref for Output {
    type Target = str;

    fn deref(&self) -> &str {
        self.text.get_or_init(|| {
            let length: usize = self.chunks.iter().map(|chunk| chunk.length).sum();
            let mut text = String::with_capacity(length + self.tail.len());
            // Each chunk ends with a line, so none ends inside a character.
            for Chunk { compressed, length } in &self.chunks {
                let lines = zstd::bulk::decompress(compressed, *length);
                text += &String::from_utf8_lossy(&lines.expect("a chunk that we compressed"));
            }
            text + &String::from_utf8_lossy(&self.tail)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_is_stored_compactly_and_reads_back_whole() {
        let line = |index| format!("osc.fs-OST{index:04x}-osc-ffff8881.import=état: FULL\n");
        let lines = Vec::from_iter((0..20_000).map(line));
        let mut output = Output::default();
        lines.iter().for_each(|line| output.lines(line.as_bytes()));
        for _ in 0..2 {
            assert!(*output == lines.concat());
            output.compact();
        }
        let kept: usize = output.chunks.iter().map(|it| it.compressed.len()).sum();
        assert!(output.text.get().is_none());
        assert!(kept + output.tail.capacity() < lines.concat().len() / 10);
    }
}
