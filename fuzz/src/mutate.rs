//! Mutations that keep an input well formed and make a value extreme, which those of single bytes
//! seldom do. Half of all mutations stay libFuzzer's own.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

const EXTREMES: [&str; 12] = [
    "0",
    "-1",
    "65535",
    "2147483647",
    "4294967295",
    "9999999999999999",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e308",
    "inf",
    "NaN",
];

/// Gives a target of text its mutator.
#[macro_export]
macro_rules! mutate_numbers {
    () => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate::by($crate::mutate::number, data, size, most, seed)
        });
    };
}

type Change = fn(&[u8], &mut Rng) -> Option<Vec<u8>>;

pub fn by(change: Change, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut random = Rng::with_seed(seed.into());
    let changed = random.bool().then(|| change(&data[..size], &mut random));
    match changed.flatten().filter(|changed| changed.len() <= most) {
        Some(changed) => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(data, size, most),
    }
}

/// Replaces one run of digits.
pub fn number(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut runs = Vec::from_iter(text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
    let numbers = Vec::from_iter(runs.iter_mut().filter(|run| run[0].is_ascii_digit()));
    *random.choice(numbers)? = random.choice(EXTREMES)?.as_bytes();
    Some(runs.concat())
}

/// Replaces one value of a frame's MessagePack, or doubles a list.
pub fn value(body: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut frame: Value = lltop_store::unpack(body).ok()?;
    let mut value = &mut frame;
    loop {
        let is_doubled = random.u8(..16) == 0;
        value = match value {
            Value::Object(map) => random.choice(map.values_mut())?,
            Value::Array(list) if is_doubled => break list.extend_from_within(..),
            Value::Array(list) => random.choice(list.iter_mut())?,
            Value::Bool(flag) => break *flag = !*flag,
            Value::String(text) => {
                let texts = [
                    "",
                    "0@lo",
                    "-",
                    "é\x1b\n",
                    "1:2:n1",
                    "%j",
                    "late",
                    "f-MDT0000",
                ];
                break *text = random.choice(texts)?.into();
            }
            leaf => {
                let odd = [Value::Null, json!(1e-308), json!(-1e308), json!(1e18)];
                let extreme = random.choice(EXTREMES)?.parse().ok();
                break *leaf = extreme.or(random.choice(odd))?;
            }
        };
    }
    lltop_store::pack(&frame).ok()
}
