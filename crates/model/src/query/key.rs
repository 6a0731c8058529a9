//! What traffic can be grouped and filtered by.

use strum::VariantArray;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::delta::Who;
use crate::host_role::HostRole;
use crate::names::Names;
use crate::pattern::Pattern;
use crate::unknown_name::UnknownName;

/// A dimension of the traffic, as named in `--by` and `--filter`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Key {
    /// A NID or, when clients are read, a host name.
    Client,
    /// The job part of a job id, or the whole id if it has none.
    Job,
    /// The whole job id, as Lustre reports it.
    JobId,
    /// The uid, from the job id or the scheduler.
    User,
    /// The name of the executable, from the job id.
    Program,
    /// The job's scheduler account.
    Account,
    /// An OST or MDT.
    Target,
    /// The OSS or MDS that has the target.
    Server,
    /// The name of the file system.
    Fs,
    /// The operation, such as `read` or `open`.
    Op,
    /// A client's mount point. It is known only when clients are read.
    Mount,
    /// The Kubernetes pod that has the mount.
    Pod,
    /// That pod's namespace.
    Namespace,
}

impl Key {
    /// Every variant, in order.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Its name in flags and in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether hosts of this role can split their traffic by this key.
    pub fn is_known_on(self, role: HostRole) -> bool {
        !self.is_of_mount() || role == HostRole::Clients
    }

    /// Whether its values belong to a client's mount.
    pub fn is_of_mount(self) -> bool {
        matches!(self, Self::Mount | Self::Pod | Self::Namespace)
    }

    /// Whether its values come from a job id or from the scheduler's record of the job.
    pub fn is_of_job(self) -> bool {
        matches!(
            self,
            Self::Job | Self::JobId | Self::User | Self::Program | Self::Account
        )
    }

    /// Whether it identifies who made the traffic.
    pub fn is_who(self) -> bool {
        self == Self::Client || self.is_of_mount() || self.is_of_job()
    }

    /// Whether it divides a mount's traffic. Application I/O cannot be split by such a key.
    pub fn splits_a_mount(self) -> bool {
        matches!(self, Self::Target | Self::Server | Self::Op)
    }

    /// Whether it identifies where the traffic went.
    pub fn is_where(self) -> bool {
        matches!(self, Self::Target | Self::Server | Self::Fs)
    }

    /// The looked-up name of one of this key's values.
    pub fn name_of<'a>(self, value: &str, names: &'a Names) -> Option<&'a str> {
        match self {
            Self::Client => names.hosts.get(value).map(Arc::as_ref),
            Self::User => names.users.get(value).map(Arc::as_ref),
            Self::Job => names.jobs.get(value)?.name.as_deref(),
            _ => None,
        }
    }
}

/// Why the text of `--by` or `--filter` is not valid.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum ParseError {
    /// There is no such key.
    #[error(transparent)]
    Key(#[from] UnknownName),
    /// This filter has no `=`.
    #[error("invalid filter '{0}'; write KEY=GLOB or KEY!=GLOB, such as 'target=*OST0001'")]
    Filter(String),
    /// A range ends before it starts.
    #[error("a range is reversed; write the lower number first, as in n[01-04]")]
    ReversedRange,
}

impl FromStr for Key {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        let key = Self::ALL
            .into_iter()
            .find(|key| key.name().eq_ignore_ascii_case(name.trim()));
        key.ok_or_else(|| UnknownName::new("key", name, &Self::ALL.map(Self::name)).into())
    }
}

/// A condition on one key's value, such as `target=*OST0001`, `client=n[01-04]` or `user!=0`.
#[derive(Debug, Clone, PartialEq)]
pub struct Filter {
    /// The key whose value is tested.
    pub key: Key,
    test: Test,
    negated: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Test {
    Pattern(Pattern),
    Exactly(Option<Arc<str>>),
    AnyOf(BTreeSet<Arc<str>>),
}

impl Filter {
    /// Keeps the traffic of several rows.
    pub fn any_of(key: Key, values: impl IntoIterator<Item = Arc<str>>) -> Self {
        Self {
            key,
            test: Test::AnyOf(values.into_iter().collect()),
            negated: false,
        }
    }

    /// Matches exactly this value, without treating any character as a wildcard. `None` matches the
    /// unknown value.
    pub fn exactly(key: Key, value: Option<Arc<str>>) -> Self {
        Self {
            key,
            test: Test::Exactly(value),
            negated: false,
        }
    }

    /// Whether a cell's owner cannot pass, as far as that is plain without splitting its id or
    /// looking a name up.
    pub(super) fn rules_out(&self, who: &Who) -> bool {
        match (&self.test, self.key, who) {
            _ if self.negated => false,
            (Test::Exactly(Some(wanted)), Key::Client, Who::Client(nid)) => wanted != nid,
            (Test::Exactly(Some(part)), Key::Job | Key::JobId | Key::Program, Who::Job(id)) => {
                !id.contains(&**part)
            }
            _ => false,
        }
    }

    /// Whether it was made from text, and not from a row or a finding.
    pub fn is_pattern(&self) -> bool {
        matches!(self.test, Test::Pattern(_))
    }

    /// Whether it is a pattern with `=`.
    pub(crate) fn is_inclusion(&self) -> bool {
        self.is_pattern() && !self.negated
    }

    /// Whether it selects a row whose key is unknown.
    pub(super) fn wants_unknown(&self) -> bool {
        self.test == Test::Exactly(None)
    }

    /// A pattern also matches what people see in place of the key: a name, or a bare address.
    pub fn keeps(&self, value: Option<&str>, names: &Names) -> bool {
        let matches = match (&self.test, value) {
            (Test::Exactly(wanted), _) => wanted.as_deref() == value,
            (Test::AnyOf(wanted), _) => value.is_some_and(|value| wanted.contains(value)),
            (Test::Pattern(_), None) => false,
            (Test::Pattern(pattern), Some(value)) => {
                let seen_as = match self.key {
                    Key::Client => {
                        let host = self.key.name_of(value, names);
                        [
                            value.split('@').next(),
                            host,
                            host.and_then(|host| host.split('.').next()),
                        ]
                    }
                    Key::User => [self.key.name_of(value, names), None, None],
                    Key::Job => [
                        names.jobs.get(value).and_then(|job| job.alias.as_deref()),
                        None,
                        None,
                    ],
                    Key::Mount => [crate::mount::pod(value), None, None],
                    Key::Pod if !value.starts_with('(') => [value.rsplit('/').next(), None, None],
                    Key::Target => [value.rsplit('-').next(), None, None],
                    _ => [None; 3],
                };
                pattern.matches(value)
                    || seen_as
                        .into_iter()
                        .flatten()
                        .any(|text| pattern.matches(text))
            }
        };
        matches != self.negated
    }
}

impl FromStr for Filter {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (key, value) = text
            .split_once('=')
            .ok_or_else(|| ParseError::Filter(text.to_owned()))?;
        let negated = key.ends_with('!');
        let key = key.strip_suffix('!').unwrap_or(key).parse()?;
        let pattern = match key {
            Key::Target => Pattern::hexadecimal(value),
            _ => Pattern::new(value),
        };
        if pattern.has_reversed_range() {
            return Err(ParseError::ReversedRange);
        }
        Ok(Self {
            key,
            test: Test::Pattern(pattern),
            negated,
        })
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}=",
            self.key.name(),
            if self.negated { "!" } else { "" }
        )?;
        match &self.test {
            Test::AnyOf(values) => f.write_str(&Vec::from_iter(values.iter().cloned()).join(",")),
            Test::Pattern(pattern) => write!(f, "{pattern}"),
            Test::Exactly(value) => f.write_str(value.as_deref().unwrap_or("(unknown)")),
        }
    }
}
