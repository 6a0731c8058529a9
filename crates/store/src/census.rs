//! Counts the values in a frame's MessagePack before it is decoded, so that a small frame cannot
//! use a huge amount of memory.

use std::fmt;

use rmp_serde::decode::ReadRefReader;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::frame_error::FrameError;
use crate::limits::{self, MAX_KEYS, MAX_NUMBERS, MAX_TEXTS_AND_LISTS};

/// A MessagePack deserializer with a limit on nesting.
pub(crate) fn deserializer(body: &[u8]) -> rmp_serde::Deserializer<ReadRefReader<'_, [u8]>> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(body);
    deserializer.set_max_depth(32);
    deserializer
}

pub fn check(body: &[u8]) -> Result<(), FrameError> {
    // Every value takes at least one byte, so a short body cannot exceed the limits.
    if body.len() <= MAX_NUMBERS.min(MAX_TEXTS_AND_LISTS) {
        return Ok(());
    }
    let counted = (&mut ValueCounter::default()).deserialize(&mut deserializer(body));
    counted.map_err(FrameError::invalid)
}

#[derive(Default)]
struct ValueCounter {
    numbers: usize,
    texts_and_lists: usize,
    keys: usize,
    is_at_key: bool,
}

impl ValueCounter {
    fn number<E: Error>(&mut self) -> Result<(), E> {
        self.numbers += 1;
        limits::check(self.numbers, MAX_NUMBERS, "numbers").map_err(E::custom)
    }

    fn text_or_list<E: Error>(&mut self) -> Result<(), E> {
        self.texts_and_lists += 1;
        limits::check(self.texts_and_lists, MAX_TEXTS_AND_LISTS, "texts and lists")
            .map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for &mut ValueCounter {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut ValueCounter {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a text, a list or a map")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.number()
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<(), E> {
        self.number()
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<(), E> {
        self.number()
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<(), E> {
        self.number()
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<(), E> {
        self.number()
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<(), E> {
        if !std::mem::take(&mut self.is_at_key) {
            return self.text_or_list();
        }
        self.keys += 1;
        limits::check(self.keys, MAX_KEYS, "keys").map_err(E::custom)
    }

    /// serde converts bytes to a list of numbers if the target type is a list.
    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<(), E> {
        self.numbers += bytes.len();
        self.number().and(self.text_or_list())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(&mut *self)?.is_some() {}
        self.text_or_list()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        loop {
            self.is_at_key = true;
            let key = map.next_key_seed(&mut *self)?;
            self.is_at_key = false;
            match key {
                Some(()) => map.next_value_seed(&mut *self)?,
                None => break,
            }
        }
        self.text_or_list()
    }
}
