//! What a rule is given, and what it returns.

use lltop_model::observation::{Detail, Observation, Rule};

use super::frame_load::FrameLoad;
use super::recent::Recent;
use super::settings::Settings;

/// A rule's observations. An empty list means that all is well.
pub(super) type Checked = Result<Vec<Observation>, LackedData>;

/// A rule on a frame. Its kind is listed as unchecked when it lacks data.
pub(super) type LoadRule = dyn for<'a> Rule<RuleInput<'a>, Checked>;

/// The frames do not show whether all is well.
#[derive(Debug)]
pub(super) struct LackedData;

/// The newest frame, and what is remembered of earlier ones.
pub(super) struct RuleInput<'a> {
    pub load: FrameLoad<'a>,
    pub recent: &'a Recent,
    pub settings: &'a Settings,
}

/// The detail for an observation whose values may come from a late host's last response.
pub(super) fn stale_if(is_stale: bool) -> Option<Detail> {
    is_stale.then_some(Detail::StaleValues)
}
