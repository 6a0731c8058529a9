//! The schemas of `docs/schema/`: that they are current, whether a document is valid, and which fields it has.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::golden;

pub struct Schema {
    root: Value,
    validator: jsonschema::Validator,
}

impl Schema {
    /// As the output types give it. [`the_published_schemas_are_current`] holds the file to that.
    pub fn read(name: &str) -> Self {
        let mut schemas = lltop_output::schema::all().into_iter();
        let (_, schema) = schemas.find(|it| it.0 == name).expect("a schema");
        let root = schema.to_value();
        let options = jsonschema::options().should_validate_formats(true);
        let validator = options.build(&root).expect("a valid schema");
        Self { root, validator }
    }

    pub fn faults(&self, document: &Value) -> Vec<String> {
        let errors = self.validator.iter_errors(document);
        let mut faults: Vec<_> = errors
            .map(|error| format!("{}: {error}", error.instance_path()))
            .collect();
        let undescribed = self.fields(document).undescribed.into_iter();
        faults.extend(undescribed.map(|path| format!("{path} is not described")));
        faults
    }

    /// `POINTER=WORD` for each fixed word that it lists.
    pub fn words(&self) -> impl Iterator<Item = String> + use<> {
        let (mut nodes, mut words) = (vec![(String::new(), &self.root)], Vec::new());
        while let Some((pointer, node)) = nodes.pop() {
            words.extend(listed(node).map(|word| format!("{pointer}={word}")));
            let below = node.as_object().into_iter().flatten();
            nodes.extend(below.map(|(key, node)| (format!("{pointer}/{key}"), node)));
        }
        words.into_iter()
    }

    pub fn fields(&self, document: &Value) -> Fields {
        let mut fields = Fields::default();
        self.walk(&self.root, document, "", &mut fields);
        fields
    }

    fn walk(&self, node: &Value, value: &Value, path: &str, fields: &mut Fields) {
        match value {
            // The schema allows any value here.
            _ if *node == true => {}
            Value::Array(items) => {
                for item in items {
                    self.walk(&node["items"], item, &format!("{path}[]"), fields);
                }
            }
            Value::Object(entries) => {
                for (key, value) in entries {
                    let named = node["properties"].get(key);
                    let (node, path) = match (named, node.get("additionalProperties")) {
                        (None, Some(any)) => (any, format!("{path}.*")),
                        (Some(named), _) if named["description"].is_string() => {
                            (named, format!("{path}.{key}"))
                        }
                        _ => {
                            fields.undescribed.insert(format!("{path}.{key}"));
                            continue;
                        }
                    };
                    self.walk(node, value, &path, fields);
                    fields.described.insert(path);
                }
            }
            // Lustre's own words may be any.
            Value::String(word) if !path.ends_with(".status") && !path.ends_with(".name") => {
                let words = Vec::from_iter(listed(node));
                if !words.is_empty() && !words.contains(&word.as_str()) {
                    fields.undescribed.insert(format!("{path}={word}"));
                }
            }
            _ => {}
        }
    }
}

fn listed(node: &Value) -> impl Iterator<Item = &str> {
    let lists = ["enum", "examples"].map(|key| node[key].as_array());
    lists
        .into_iter()
        .flatten()
        .flatten()
        .flat_map(Value::as_str)
}

/// Paths such as `.rows[].ops.*.per_s`, where `*` is a key that is data.
#[derive(Default)]
pub struct Fields {
    pub described: BTreeSet<String>,
    undescribed: BTreeSet<String>,
}

#[test]
fn the_published_schemas_are_current() {
    let schemas = lltop_output::schema::all();
    for (name, schema) in &schemas {
        let text = serde_json::to_string_pretty(schema).expect("JSON") + "\n";
        golden::assert_current(&format!("docs/schema/{name}.json"), &text);
    }
    let published = lltop_testkit::project_root().join("docs/schema").read_dir();
    assert_eq!(published.expect("a directory").count(), schemas.len());
}

/// The path of each field that `node` requires, at any depth.
fn required_fields(node: &Value, path: &str, found: &mut Vec<String>) {
    let names = node["required"].as_array().into_iter().flatten();
    found.extend(
        names
            .flat_map(Value::as_str)
            .map(|name| format!("{path}.{name}")),
    );
    for (name, child) in node["properties"].as_object().into_iter().flatten() {
        required_fields(child, &format!("{path}.{name}"), found);
    }
    for (keyword, suffix) in [("items", "[]"), ("additionalProperties", ".*")] {
        if let Some(child) = node.get(keyword) {
            required_fields(child, &format!("{path}{suffix}"), found);
        }
    }
}

/// Saved output of the release must stay valid, so its objects cannot gain a required field.
#[test]
fn released_objects_require_exactly_the_released_fields() {
    let parent = |path: &str| path.rsplit_once('.').expect("a field").0.to_owned();
    let released = BTreeSet::from_iter(include_str!("released-required-fields.txt").lines());
    let objects = BTreeSet::from_iter(released.iter().map(|path| parent(path)));
    let mut required = Vec::new();
    for (name, schema) in lltop_output::schema::all() {
        required_fields(schema.as_value(), name, &mut required);
    }
    required.retain(|path| objects.contains(&parent(path)));
    let required = BTreeSet::from_iter(required.iter().map(String::as_str));
    let changed = Vec::from_iter(required.symmetric_difference(&released));
    assert!(
        changed.is_empty(),
        "{changed:?}: give a new field #[schemars(skip_serializing_if = \"added_later\")]"
    );
}

#[test]
fn a_wrong_type_a_lost_field_a_new_field_and_a_new_word_are_each_a_fault() {
    let document =
        serde_json::json!({"schema": 1, "fs": 7, "servers": [], "targets": [], "new": 1});
    let faults = Schema::read("map").faults(&document);
    assert_eq!(faults.len(), 3, "{faults:?}");
    for word in ["/fs", "\"mount\"", ".new"] {
        assert!(faults.concat().contains(word), "{faults:?}");
    }
    let faults = Schema::read("stripe").faults(&serde_json::json!({"kind": "folder"}));
    assert!(faults.contains(&".kind=folder is not described".to_owned()));
}
