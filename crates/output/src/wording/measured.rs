//! The numbers in a finding's evidence, under the names that JSON gives them.

use lltop_model::observation::{Evidence, LoadEvidence, LoadUnit};
use lltop_model::units;
use serde_json::Value;

/// `mean 365 ms, usual 2 ms, samples 1200`. `None` if the evidence has no numbers.
pub(super) fn values(evidence: &Evidence) -> Option<String> {
    // Its unit is a field, and not a part of the names.
    if let Evidence::Load(LoadEvidence::UnevenLoad {
        unit,
        per_s,
        usual_per_s,
        ..
    }) = evidence
    {
        let [own, usual] = [*per_s, *usual_per_s].map(match unit {
            LoadUnit::Bytes => units::bytes,
            LoadUnit::Requests => units::rate,
        });
        return Some(format!("load {own}/s, usual {usual}/s"));
    }
    let Ok(Value::Object(fields)) = serde_json::to_value(evidence) else {
        return None;
    };
    let numbers = fields.iter();
    let shown =
        Vec::from_iter(numbers.filter_map(|(name, value)| Some(show(name, value.as_f64()?))));
    (!shown.is_empty()).then(|| shown.join(", "))
}

/// The end of a name gives its unit.
fn show(name: &str, value: f64) -> String {
    let (label, value) = if let Some(label) = name.strip_suffix("_us") {
        (label, units::micros(value))
    } else if name == "bytes_per_s" {
        ("data rate", format!("{}/s", units::bytes(value)))
    } else if let Some(label) = name.strip_suffix("per_s") {
        (label, format!("{}/s", units::rate(value)))
    } else if let Some(label) = name.strip_suffix("_bytes") {
        (label, units::bytes(value))
    } else if let Some(label) = name.strip_suffix("_s") {
        (label, units::duration(value))
    } else if name.ends_with("_share") {
        (name, units::percent(value))
    } else {
        (name, units::rate(value))
    };
    let label = label.replace('_', " ");
    format!("{} {value}", label.trim()).trim().to_owned()
}

#[cfg(test)]
mod tests {
    use lltop_model::target::Target;

    use super::*;

    #[test]
    fn each_number_has_its_unit() {
        let wait = LoadEvidence::ThreadWait {
            server: "mds1".into(),
            service: "mdt".into(),
            wait_us: 365_000.0,
            requests_per_s: 1200.0,
        };
        assert_eq!(
            values(&wait.into()).unwrap(),
            "wait 365 ms, requests 1200/s"
        );
        let uneven = LoadEvidence::UnevenLoad {
            target: Target::new("fs-OST0000"),
            unit: LoadUnit::Bytes,
            per_s: 300.0 * units::MIB,
            usual_per_s: 2.0 * units::MIB,
        };
        assert_eq!(
            values(&uneven.into()).unwrap(),
            "load 300 MiB/s, usual 2.0 MiB/s"
        );
    }
}
