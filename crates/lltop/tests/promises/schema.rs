//! A schema of `docs/schema/`: whether a document is valid, and which fields it has.

use std::collections::BTreeSet;

use lltop_testkit::project_root;
use serde_json::Value;

pub struct Schema {
    root: Value,
    validator: jsonschema::Validator,
}

impl Schema {
    pub fn read(name: &str) -> Self {
        let path = project_root().join(format!("docs/schema/{name}.json"));
        let text = std::fs::read_to_string(path).expect("a schema");
        let root = serde_json::from_str(&text).expect("JSON");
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
            Value::Array(items) => {
                for item in items {
                    self.walk(&node["items"], item, &format!("{path}[]"), fields);
                }
            }
            Value::Object(entries) => {
                let referred = node["$ref"].as_str().map_or(&Value::Null, |pointer| {
                    let pointer = pointer.trim_start_matches('#');
                    self.root.pointer(pointer).expect("a local reference")
                });
                for (key, value) in entries {
                    let mut named = [node, referred].into_iter();
                    let named = named.find_map(|node| node["properties"].get(key));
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
