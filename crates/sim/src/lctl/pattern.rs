//! Parameter patterns as `lctl` reads them: braces, then a glob for each dotted component.

/// A pattern without braces.
pub(super) struct Pattern(Vec<Component>);

enum Component {
    Any,
    Glob(Option<glob::Pattern>),
}

impl Pattern {
    /// One pattern for each alternative of the braces in `text`.
    pub fn alternatives(text: &str) -> Vec<Self> {
        let braces = text.split_once('}').and_then(|(head, tail)| {
            let (head, choices) = head.rsplit_once('{')?;
            Some((head, choices, tail))
        });
        let Some((head, choices, tail)) = braces else {
            let component = |part| match part {
                "*" => Component::Any,
                _ => Component::Glob(glob::Pattern::new(part).ok()),
            };
            return vec![Self(components(text).into_iter().map(component).collect())];
        };
        let expand = |choice| Self::alternatives(&format!("{head}{choice}{tail}"));
        choices.split(',').flat_map(expand).collect()
    }

    pub fn matches(&self, path: &[&str]) -> bool {
        self.0.len() == path.len()
            && self
                .0
                .iter()
                .zip(path)
                .all(|(component, name)| component.matches(name))
    }

    /// Whether it may match something below the directory `path`, two levels down.
    pub fn enters(&self, path: &[&str; 3]) -> bool {
        self.0.len() == 5
            && self
                .0
                .iter()
                .zip(path)
                .all(|(component, name)| component.matches(name))
    }

    /// Whether the component at `level` matches `name`.
    pub fn allows(&self, level: usize, name: &str) -> bool {
        self.0
            .get(level)
            .is_some_and(|component| component.matches(name))
    }
}

impl Component {
    fn matches(&self, name: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Glob(glob) => glob.as_ref().is_some_and(|glob| glob.matches(name)),
        }
    }
}

/// Splits at dots, except within the NID that follows `exports` or `mgc`.
pub(super) fn components(text: &str) -> Vec<&str> {
    let after_exports = text.find(".exports.").map(|at| at + ".exports".len());
    let before_nid = after_exports.or(text.starts_with("mgc.").then_some("mgc".len()));
    let around_nid = before_nid.and_then(|at| {
        let (head, rest) = (&text[..at], &text[at + 1..]);
        let network = rest.find('@')?;
        let end = network + rest[network..].find('.')?;
        Some((head, &rest[..end], &rest[end + 1..]))
    });
    let split = |text| str::split(text, ['.', '/']);
    match around_nid {
        Some((head, nid, tail)) => split(head).chain([nid]).chain(split(tail)).collect(),
        None => split(text).collect(),
    }
}
