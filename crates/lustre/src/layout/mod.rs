//! File layouts: what `lfs getstripe` prints, what `lfs setstripe` would make, and where each
//! byte then lies. All of it is arithmetic, so no size is slower than another.

pub mod dirstripe;
pub mod getstripe;
pub mod setstripe;
pub mod size;
mod spread;
pub mod state;

pub use spread::{Location, Place, Spread};

/// The end of a component that runs to the end of the file.
pub const EOF: u64 = u64::MAX;
/// Stripe sizes and component ends are multiples of this.
pub const STRIPE_UNIT: u64 = 64 << 10;
const MAX_STRIPES: u32 = 2000;

/// A plain layout is one component from 0 to [`EOF`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Layout {
    pub path: Option<String>,
    pub fid: Option<String>,
    /// A directory's default for new files, rather than a file's own layout.
    pub is_default: bool,
    /// Within one mirror they ascend and do not overlap.
    pub components: Vec<Component>,
    /// Components that the text counts but does not show, as after `lfs getstripe -I2`.
    pub unlisted: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Component {
    pub id: Option<u32>,
    pub mirror: u32,
    pub flags: Vec<String>,
    pub start: u64,
    pub end: u64,
    pub pattern: Pattern,
    /// As asked for: 0 is the default, -1 every OST, and -N that many stripes on every OST.
    pub stripe_count: i32,
    /// 0 is the default.
    pub stripe_size: u64,
    /// The step in which the component before this one grows into it.
    pub extension_size: Option<u64>,
    pub first_ost: Option<u32>,
    pub mdt: Option<u32>,
    pub pool: Option<String>,
    /// The OST of each stripe, in stripe order. Empty until the objects exist.
    pub osts: Vec<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Pattern {
    #[default]
    Raid0,
    Overstriped,
    Mdt,
    /// Moved to the HSM archive.
    Released,
}

impl Pattern {
    pub fn name(self) -> &'static str {
        match self {
            Self::Raid0 => "raid0",
            Self::Overstriped => "overstriped",
            Self::Mdt => "mdt",
            Self::Released => "released",
        }
    }
}

impl Component {
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    /// Whether it is meant to have OST objects, now or once it is written to.
    pub fn is_striped(&self) -> bool {
        matches!(self.pattern, Pattern::Raid0 | Pattern::Overstriped)
            && self.extension_size.is_none()
    }
}

impl Layout {
    /// The components of each mirror; a file without mirrors has one.
    pub fn mirrors(&self) -> impl Iterator<Item = &[Component]> {
        self.components.chunk_by(|a, b| a.mirror == b.mirror)
    }

    /// The components that are not stale.
    pub fn current(&self) -> impl Iterator<Item = &Component> {
        self.components.iter().filter(|c| !c.has_flag("stale"))
    }

    pub fn is_released(&self) -> bool {
        self.current().any(|c| c.pattern == Pattern::Released)
    }
}

/// The `key: value` pairs of one line, however it is indented or bracketed.
fn pairs(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = || line.split_whitespace();
    words()
        .zip(words().skip(1))
        .filter_map(|(key, value)| Some((key.strip_suffix(':')?, value.trim_end_matches(','))))
}
