//! Parses logs that were exported as records: the journal's JSON, and CloudWatch's JSON, CSV and
//! tab-separated formats.

use memchr::{memchr, memchr2};
use serde_json::{Map, Value};

use super::stamp::{self, WallTime};

/// Longer records are dropped. Real kernel log records are far shorter.
const MAX_RECORD_BYTES: usize = 1 << 20;

/// The fields of a record that lltop uses. Each format has its own names for them.
#[derive(Debug, Default)]
pub(super) struct Record {
    pub message: String,
    pub node: Option<String>,
    pub wall: Option<WallTime>,
    pub uptime_us: Option<u64>,
    /// The journal shows that a program wrote the record, not the kernel.
    pub is_foreign: bool,
}

impl Record {
    fn set(&mut self, name: &str, value: &str) {
        match name.trim_start_matches('@') {
            "message" | "MESSAGE" => value.clone_into(&mut self.message),
            "logStream" | "logStreamName" | "logstream" | "logstreamname" | "_HOSTNAME"
                if !value.is_empty() =>
            {
                self.node = Some(value.trim().to_owned());
            }
            "timestamp" | "__REALTIME_TIMESTAMP" => self.wall = stamp::exported(value),
            "_SOURCE_MONOTONIC_TIMESTAMP" => self.uptime_us = value.parse().ok(),
            "SYSLOG_IDENTIFIER" => self.is_foreign |= value != "kernel",
            "_TRANSPORT" => self.is_foreign |= value != "kernel",
            _ => {}
        }
    }

    fn set_json(&mut self, name: &str, value: &Value) {
        match value {
            Value::String(text) => self.set(name, text),
            Value::Number(number) => self.set(name, &number.to_string()),
            // The journal writes text that is not UTF-8 as an array of bytes.
            Value::Array(bytes) => {
                let bytes = bytes.iter().filter_map(|b| b.as_u64()?.try_into().ok());
                self.set(name, &String::from_utf8_lossy(&Vec::from_iter(bytes)));
            }
            _ => {}
        }
    }

    /// A line of `aws logs filter-log-events --output text`.
    pub fn from_cli_text(line: &str) -> Option<Self> {
        let fields: Vec<&str> = line.strip_prefix("EVENTS\t")?.split('\t').collect();
        let mut record = Self::default();
        let (message, time) = match fields[..] {
            [_, _, stream, message, time] => {
                record.set("logStream", stream);
                (message, time)
            }
            [_, message, time] => (message, time),
            _ => return None,
        };
        record.set("message", message);
        record.set("timestamp", time);
        Some(record)
    }
}

/// Extracts the innermost objects from JSON of any size, without keeping the whole document in
/// memory.
#[derive(Debug, Default)]
pub(super) struct JsonRecords {
    /// The text of the current object. An object that contains another one is discarded.
    object: Option<Vec<u8>>,
    in_string: bool,
    /// Logs Insights gives a record as a list of `{"field": ..., "value": ...}`.
    listed: Option<Record>,
}

impl JsonRecords {
    pub fn push(&mut self, mut text: &[u8], take: &mut impl FnMut(Record)) {
        while let Some(&first) = text.first() {
            let mut length = 1;
            if self.in_string {
                match first {
                    b'\\' => length = text.len().min(2),
                    b'"' => self.in_string = false,
                    _ => length = memchr2(b'"', b'\\', text).unwrap_or(text.len()),
                }
            } else if first == b'"' {
                self.in_string = true;
            } else if first == b'{' {
                self.object = Some(Vec::with_capacity(512));
            } else if first == b']' && self.object.is_none() {
                self.listed.take().map(&mut *take);
            }
            self.object
                .take_if(|object| object.len() + length > MAX_RECORD_BYTES);
            if let Some(object) = &mut self.object {
                object.extend_from_slice(&text[..length]);
            }
            if let Some(object) = self.object.take_if(|_| first == b'}' && !self.in_string) {
                self.close(&object, take);
            }
            text = &text[length..];
        }
    }

    fn close(&mut self, object: &[u8], take: &mut impl FnMut(Record)) {
        let text = String::from_utf8_lossy(object);
        let Ok(fields) = serde_json::from_str::<Map<String, Value>>(&text) else {
            return;
        };
        if let (Some(Value::String(name)), Some(value)) = (fields.get("field"), fields.get("value"))
        {
            self.listed.get_or_insert_default().set_json(name, value);
        } else {
            let mut record = Record::default();
            for (name, value) in &fields {
                record.set_json(name, value);
            }
            take(record);
        }
    }
}

/// Parses CSV whose heading has a message column.
#[derive(Debug)]
pub(super) struct CsvRecords {
    parser: csv_core::Reader,
    names: Vec<String>,
    column: usize,
    field: Vec<u8>,
    filled: usize,
    record: Record,
}

impl CsvRecords {
    pub fn from_heading(heading: &[u8]) -> Option<Self> {
        let delimiter = *b",;\t".iter().find(|&&b| memchr(b, heading).is_some())?;
        let names: Vec<String> = str::from_utf8(heading)
            .ok()?
            .split(char::from(delimiter))
            .map(|name| {
                name.replace(|c: char| !c.is_alphanumeric(), "")
                    .to_lowercase()
            })
            .collect();
        names.iter().any(|name| name == "message").then(|| Self {
            parser: csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            names,
            column: 0,
            field: vec![0; MAX_RECORD_BYTES],
            filled: 0,
            record: Record::default(),
        })
    }

    pub fn push(&mut self, mut text: &[u8], take: &mut impl FnMut(Record)) {
        use csv_core::ReadFieldResult::{Field, OutputFull};
        while !text.is_empty() {
            let (result, read, written) =
                self.parser.read_field(text, &mut self.field[self.filled..]);
            text = &text[read..];
            self.filled += written;
            match result {
                OutputFull => self.filled = 0,
                Field { record_end } => {
                    let value = &self.field[..std::mem::take(&mut self.filled)];
                    if let Some(name) = self.names.get(self.column) {
                        self.record.set(name, &String::from_utf8_lossy(value));
                    }
                    self.column += 1;
                    if record_end {
                        self.column = 0;
                        take(std::mem::take(&mut self.record));
                    }
                }
                _ => {}
            }
        }
    }
}
