//! The JSON Schemas in `docs/schema/`, made from the types that are printed.
//!
//! The doc comment of a field is its description there, so write it for users.
//!
//! A field that is added to a released object needs `#[schemars(skip_serializing_if = "added_later")]`.
//! It is still always printed, but the schema does not require it, so older output stays valid.
//! The name `added_later` is only a label; schemars never calls it.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, RestrictFormats};
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use crate::{checkup, comparison, job, load, logs, map, nodes, stripe, trace, usage, why};

const CONVENTIONS: &str = "Unknown is null, never 0. Ignore fields and kinds that you do not know.";

/// Each schema, with the name of its file.
pub fn all() -> Vec<(&'static str, Schema)> {
    vec![
        (
            "compare",
            of::<comparison::data::CompareDocument>("lltop compare"),
        ),
        (
            "doctor",
            of::<checkup::json::CheckupDocument>("lltop doctor"),
        ),
        ("files", of::<trace::data::FilesDocument>("lltop files")),
        (
            "load",
            of::<load::document::LoadDocument<Vec<load::document::RowEntry>>>(
                "lltop, lltop demo, lltop replay",
            ),
        ),
        ("job", of::<job::data::JobDocument>("lltop job")),
        ("logs", of::<logs::data::LogsDocument>("lltop logs")),
        ("map", of::<map::MapDocument>("lltop map")),
        ("nodes", of::<nodes::json::NodesDocument>("lltop nodes")),
        ("ps", of::<trace::data::ProcessesDocument>("lltop ps")),
        (
            "stripe",
            of::<stripe::document::StripeDocument>("lltop stripe"),
        ),
        ("usage", of::<usage::data::UsageDocument>("lltop usage")),
        ("why", of::<why::data::WhyDocument>("lltop why")),
    ]
}

fn of<T: JsonSchema>(title: &str) -> Schema {
    let generator = SchemaSettings::draft2020_12()
        .for_serialize()
        .with(|settings| settings.inline_subschemas = true)
        // Strict validators refuse formats such as `uint64`.
        .with_transform(RestrictFormats::default())
        .with_transform(RecursiveTransform(join_description_lines))
        .into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = format!("{description} {CONVENTIONS}");
    }
    schema
}

fn join_description_lines(schema: &mut Schema) {
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}
