//! What a site can tune.

use std::str::FromStr;

use lltop_model::entity::Entity;
use lltop_model::names::Names;
use lltop_model::observation::{Culprit, Observation};
use lltop_model::query::{Filter, Key};
use serde::{Deserialize, Deserializer, de};

/// The `[findings]` section of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Requests are slow when they take this many times as long as usual.
    #[serde(deserialize_with = "slowdown")]
    pub slowdown: f64,
    /// A target is reported as full when this percentage of its space or inodes is in use.
    #[serde(deserialize_with = "percentage")]
    pub full_percent: f64,
    /// Known work and places, whose findings become remarks.
    pub mute: Vec<Mute>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            slowdown: 3.0,
            full_percent: 95.0,
            mute: Vec::new(),
        }
    }
}

fn slowdown<'de, D: Deserializer<'de>>(value: D) -> Result<f64, D::Error> {
    let factor = Some(f64::deserialize(value)?).filter(|it| (2.0..=1000.0).contains(it));
    factor.ok_or_else(|| de::Error::custom("slowdown must be from 2 to 1000"))
}

fn percentage<'de, D: Deserializer<'de>>(value: D) -> Result<f64, D::Error> {
    let percent = Some(f64::deserialize(value)?).filter(|it| (50.0..=100.0).contains(it));
    percent.ok_or_else(|| de::Error::custom("full_percent must be from 50 to 100"))
}

/// One entry of `mute`, such as `user=backup`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub enum Mute {
    /// A user, job, client or target, written as for `--filter`.
    Matching(Filter),
    /// The OSTs of a pool. It has no effect until [`Settings::resolve_pools`] is called.
    Pool(String),
}

impl TryFrom<String> for Mute {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once('=') {
            Some(("pool", name)) => Ok(Self::Pool(name.to_owned())),
            Some(("user" | "job" | "client" | "target", _)) => Filter::from_str(&text)
                .map(Self::Matching)
                .map_err(|error| error.to_string()),
            _ => Err(format!(
                "cannot mute '{text}'; write KEY=VALUE with user, job, client, target or pool"
            )),
        }
    }
}

impl Settings {
    /// Whether an entry of `mute` still names a pool.
    pub fn mutes_pools(&self) -> bool {
        self.mute.iter().any(|it| matches!(it, Mute::Pool(_)))
    }

    /// Replaces each muted pool with its OSTs.
    pub fn resolve_pools(&mut self, members: impl Fn(&str) -> Vec<String>) {
        for mute in &mut self.mute {
            if let Mute::Pool(name) = mute {
                let targets = members(name).into_iter().map(Into::into);
                *mute = Mute::Matching(Filter::any_of(Key::Target, targets));
            }
        }
    }

    /// Whether all of a finding's culprits are muted, or all of its places. A failure that stops work
    /// is never muted.
    pub(super) fn mutes(&self, finding: &Observation, names: &Names) -> bool {
        let matches = |key: Key, value: Option<&str>| {
            self.mute.iter().any(|mute| match mute {
                Mute::Matching(filter) => filter.key == key && filter.keeps(value, names),
                Mute::Pool(_) => false,
            })
        };
        let is_muted_culprit = |culprit: &Culprit| {
            let mut ids = [Key::Client, Key::Job, Key::User]
                .into_iter()
                .zip(culprit.ids());
            ids.any(|(key, id)| matches(key, id))
        };
        let is_muted_place = |place: &Entity| matches(Key::Target, Some(place.id()));
        let (culprits, places) = (&finding.culprits, &finding.places);
        let has_muted_culprits = !culprits.is_empty() && culprits.iter().all(is_muted_culprit);
        let has_muted_places = !places.is_empty() && places.iter().all(is_muted_place);
        finding.is_load() && (has_muted_culprits || has_muted_places)
    }
}
