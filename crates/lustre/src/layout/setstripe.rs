//! The layout that `lfs setstripe` would make of its options, or why it would refuse them.

use std::collections::BTreeSet;

use super::size::{self, spell};
use super::{Component, EOF, Layout, MAX_STRIPES, Pattern, STRIPE_UNIT};

/// Lustre's own default up to 2.15. It is 4 MiB from 2.16, and a site may set any other.
const ASSUMED_STRIPE_SIZE: u64 = 1 << 20;
const MAX_MDT_END: u64 = 1 << 30;
const MAX_STRIPES_PER_OST: i32 = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    /// `-E`
    End,
    /// `-c`
    Count,
    /// `-C`
    OverstripeCount,
    /// `-S`
    StripeSize,
    /// `-L`
    Pattern,
    /// `-i`
    Index,
}

/// What a file system gives a component that leaves something out. `None` is unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Defaults {
    pub stripe_size: Option<u64>,
    pub stripe_count: Option<i32>,
    /// Up to 2.16, `lfs` carries the extent of a Data-on-MDT component over as a stripe size.
    pub inherits_mdt_extent: Option<bool>,
}

/// The layout that the options ask for, in their order. What they leave out is 0 until
/// [`apply_defaults`], and it has no objects until [`allocate`].
pub fn request(options: &[(Flag, &str)], defaults: Defaults) -> Result<Layout, String> {
    let mut layout = Layout::default();
    let mut open = Component::default();
    for &(flag, value) in options {
        match flag {
            Flag::End => {
                if open.end != 0 {
                    // The count and the stripe size carry over; the pattern and the index do not.
                    let on_mdt = open.pattern == Pattern::Mdt;
                    let next = Component {
                        start: open.end,
                        stripe_count: open.stripe_count,
                        stripe_size: match (on_mdt, defaults.inherits_mdt_extent) {
                            (true, Some(true)) => open.end,
                            (true, _) => 0,
                            (false, _) => open.stripe_size,
                        },
                        ..Component::default()
                    };
                    layout.components.push(close(open)?);
                    open = next;
                }
                open.end = end(value, open.start)?;
            }
            Flag::Count => open.stripe_count = count(value, open.pattern)?,
            Flag::OverstripeCount if open.pattern == Pattern::Mdt => {
                return Err("-C does not go with -L mdt, which has no stripes".to_owned());
            }
            Flag::OverstripeCount => {
                open.pattern = Pattern::Overstriped;
                open.stripe_count = count(value, open.pattern)?;
            }
            Flag::StripeSize => open.stripe_size = stripe_size(value)?,
            Flag::Pattern => match value {
                "mdt" => open.pattern = Pattern::Mdt,
                "raid0" => {}
                _ => return Err(format!("-L takes mdt or raid0, not '{value}'")),
            },
            Flag::Index => open.first_ost = index(value)?,
        }
    }
    if open.end == 0 {
        if open.pattern == Pattern::Mdt {
            return Err("-L mdt needs an extent, as in `-E 1M -L mdt -E -1`".to_owned());
        }
        open.end = EOF;
    }
    layout.components.push(close(open)?);
    Ok(layout)
}

/// An OST index, or `None` for -1, which leaves the choice to the MDS.
pub fn index(value: &str) -> Result<Option<u32>, String> {
    match size::integer(value) {
        Some(index @ -1..0xffe0) => Ok(u32::try_from(index).ok()),
        _ => Err(format!("'{value}' is not an OST index: -1, or 0 to 65503")),
    }
}

fn aligned(what: &str, value: &str) -> Result<u64, String> {
    let bytes = size::parse(value)?;
    // lfs takes a number that is too small to be valid for KiB.
    let bytes = if bytes < 4096 { bytes << 10 } else { bytes };
    if bytes.is_multiple_of(STRIPE_UNIT) {
        return Ok(bytes);
    }
    Err(format!(
        "the {what} {value} is not a multiple of 64 KiB; the next one is {}",
        spell(bytes.next_multiple_of(STRIPE_UNIT))
    ))
}

fn stripe_size(value: &str) -> Result<u64, String> {
    match aligned("stripe size", value)? {
        bytes @ ..0x1_0000_0000 => Ok(bytes),
        _ => Err(format!("the stripe size {value} is not under 4 GiB")),
    }
}

fn end(value: &str, start: u64) -> Result<u64, String> {
    if start == EOF {
        return Err(format!(
            "-E {value} overlaps the component before it, which runs to the end of the file"
        ));
    }
    let end = match value {
        "-1" | "eof" | "EOF" => EOF,
        _ => aligned("component end", value)?,
    };
    match start {
        _ if end > start => Ok(end),
        0 => Err("-E 0 makes an empty component; use -E -1 for the end of the file".to_owned()),
        _ => Err(format!(
            "-E {value} overlaps the component before it, which ends at {}; ends must rise",
            spell(start)
        )),
    }
}

fn count(value: &str, pattern: Pattern) -> Result<i32, String> {
    let least = match pattern {
        Pattern::Overstriped => -MAX_STRIPES_PER_OST,
        _ => -1,
    };
    size::integer(value)
        .filter(|count| (least..=MAX_STRIPES as i32).contains(count))
        .ok_or_else(|| format!("the stripe count {value} is not from {least} to {MAX_STRIPES}"))
}

fn close(mut component: Component) -> Result<Component, String> {
    let Component {
        end, stripe_size, ..
    } = component;
    if component.pattern == Pattern::Mdt {
        if component.start > 0 {
            return Err("only the first component can be -L mdt".to_owned());
        }
        if end > MAX_MDT_END {
            return Err("a -L mdt component must end at 1G or before".to_owned());
        }
        let sized = stripe_size != 0 && stripe_size != end;
        if sized || component.stripe_count != 0 || component.first_ost.is_some_and(|i| i > 0) {
            return Err("-c, -S and -i do not go with -L mdt, which has no stripes".to_owned());
        }
        component.stripe_size = end;
        return Ok(component);
    }
    if stripe_size != 0 && end != EOF && !end.is_multiple_of(stripe_size) {
        return Err(format!(
            "the component end {} is not a multiple of its stripe size {}",
            spell(end),
            spell(stripe_size)
        ));
    }
    Ok(component)
}

/// Fills in what the components leave out, and names the fields for which it had to assume a value.
pub fn apply_defaults(layout: &mut Layout, defaults: Defaults) -> BTreeSet<&'static str> {
    let mut assumed = BTreeSet::new();
    let may_inherit = defaults.inherits_mdt_extent.is_none()
        && layout.components.iter().any(|c| c.pattern == Pattern::Mdt);
    for component in layout.components.iter_mut().filter(|c| c.is_striped()) {
        if component.stripe_size == 0 {
            component.stripe_size = defaults.stripe_size.unwrap_or(ASSUMED_STRIPE_SIZE);
            assumed
                .extend((defaults.stripe_size.is_none() || may_inherit).then_some("stripe_size"));
        }
        if component.stripe_count == 0 {
            component.stripe_count = defaults.stripe_count.unwrap_or(1);
            assumed.extend(defaults.stripe_count.is_none().then_some("stripe_count"));
        }
    }
    assumed
}

/// Gives each component its objects as an MDS does while the OSTs are evenly filled: in turn
/// from `start`, wrapping at the number of OSTs. Without `osts` there are as many as needed.
pub fn allocate(layout: &mut Layout, start: u32, osts: Option<u32>) -> Result<(), String> {
    let striped = || layout.components.iter().filter(|c| c.is_striped());
    if striped().any(|c| c.stripe_count == 0 || c.stripe_size == 0) {
        return Err("the stripe count or size is left to the file system's default".to_owned());
    }
    if osts.is_none() && striped().any(|c| c.stripe_count < 0) {
        return Err("a stripe count below 0 means every OST; say how many with --osts".to_owned());
    }
    let needed = striped().map(|c| {
        let first = c.first_ost.unwrap_or(start);
        first.saturating_add(c.stripe_count.unsigned_abs())
    });
    let osts = osts.or(needed.max()).unwrap_or(u32::MAX).max(1);
    let mut firsts = striped().filter_map(|c| c.first_ost).chain([start]);
    if let Some(first) = firsts.find(|&first| first >= osts) {
        return Err(format!(
            "there is no OST {first}: {osts} OSTs have the indexes 0 to {}",
            osts - 1
        ));
    }
    // While its OSTs have room, a self-extending component grows over all of its extension.
    layout.components.dedup_by(|extension, grown| {
        let extends = extension.extension_size.is_some() && extension.mirror == grown.mirror;
        if extends {
            grown.end = extension.end;
        }
        extends
    });
    let mut next = start;
    for component in layout.components.iter_mut().filter(|c| c.is_striped()) {
        // The MDS lowers a default stripe size until it divides the end.
        if component.end != EOF && !component.end.is_multiple_of(component.stripe_size) {
            component.stripe_size = 1 << component.end.trailing_zeros();
        }
        let asked = component.stripe_count.unsigned_abs();
        let wanted = match component.stripe_count {
            ..0 => asked.saturating_mul(osts),
            _ => asked,
        };
        let count = match component.pattern {
            Pattern::Overstriped => wanted.min(MAX_STRIPES),
            _ => wanted.min(osts).min(MAX_STRIPES),
        };
        let first = component.first_ost.unwrap_or(next);
        let mut turns = (first..osts).chain((0..osts).cycle());
        component.osts = turns.by_ref().take(count as usize).collect();
        next = turns.next().unwrap_or(0);
    }
    Ok(())
}
