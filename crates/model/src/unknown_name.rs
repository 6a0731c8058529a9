//! The error for a name that is not in a fixed list, such as a mistyped key or column.

/// The least Jaro similarity at which a known name is suggested.
const MIN_SIMILARITY: f64 = 0.8;

/// A name that the user typed, and the names that would have been valid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown {noun} '{given}'; {}", self.hint())]
pub struct UnknownName {
    noun: &'static str,
    given: String,
    known: Vec<String>,
}

impl UnknownName {
    /// `noun` says what was expected, such as "key".
    pub fn new(noun: &'static str, given: &str, known: &[impl ToString]) -> Self {
        Self {
            noun,
            given: given.to_owned(),
            known: known.iter().map(ToString::to_string).collect(),
        }
    }

    fn hint(&self) -> String {
        let (given, all) = (self.given.to_lowercase(), self.known.join(", "));
        let closest = (self.known.iter())
            .map(|name| (strsim::jaro(&given, name), name))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        match closest {
            Some((similarity, name)) if similarity >= MIN_SIMILARITY => {
                format!("did you mean '{name}'? The choices are {all}")
            }
            _ => format!("use one of {all}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_similar_name_is_suggested() {
        let message = |given| UnknownName::new("key", given, &["job", "jobid", "user"]).to_string();
        assert!(message("jobs").starts_with("unknown key 'jobs'; did you mean 'job'?"));
        assert_eq!(
            message("rack"),
            "unknown key 'rack'; use one of job, jobid, user"
        );
    }
}
