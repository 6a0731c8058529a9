//! Maps file offsets to objects. Stripes are counted from the start of the file, not from the start
//! of their component, so the objects of a later component begin with a hole.

use std::collections::{BTreeMap, BTreeSet};

use super::component::{Component, Layout, Pattern};

/// How a file's bytes are distributed over targets. Every mirror is counted, except for stale
/// components.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Spread {
    /// The bytes on each OST that has any, by OST index.
    pub bytes_by_ost: BTreeMap<u32, u64>,
    /// The bytes on the MDT.
    pub mdt_bytes: u64,
    /// The bytes that are on neither an OST nor the MDT.
    pub unplaced_bytes: u64,
    /// The number of stripe-sized pieces on the OSTs.
    pub stripes: u64,
}

/// Where one mirror stores one byte of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Location {
    /// The mirror's ID.
    pub mirror: u32,
    /// Where that mirror stores the byte.
    pub place: Place,
}

/// Where a byte is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// In an OST object.
    Object {
        /// The OST's index.
        ost: u32,
        /// The byte's offset within the object.
        offset: u64,
    },
    /// On the MDT.
    Mdt,
    /// Only in the HSM archive.
    Released,
    /// Nowhere yet, because the component has no objects.
    NoObject,
}

impl Component {
    fn has_objects(&self) -> bool {
        !self.osts.is_empty() && self.stripe_size > 0
    }

    /// The bytes that stripe number `stripe` would hold of a file that ends at `end`.
    fn bytes_before(&self, end: u64, stripe: u64) -> u64 {
        let count = self.osts.len() as u64;
        let whole = end / self.stripe_size;
        let own = whole / count + u64::from(stripe < whole % count);
        let last = if stripe == whole % count {
            end % self.stripe_size
        } else {
            0
        };
        own * self.stripe_size + last
    }

    fn place(&self, offset: u64) -> Place {
        match self.pattern {
            Pattern::Mdt => Place::Mdt,
            Pattern::Released => Place::Released,
            _ if !self.has_objects() => Place::NoObject,
            _ => {
                let stripe = offset / self.stripe_size % self.osts.len() as u64;
                Place::Object {
                    ost: self.osts[stripe as usize],
                    offset: self.bytes_before(offset, stripe),
                }
            }
        }
    }
}

impl Spread {
    /// Calculates the distribution for a file of `size` bytes.
    pub fn of(components: &[Component], size: u64) -> Self {
        let mut spread = Self::default();
        let mut stored = BTreeSet::new();
        for component in components.iter().filter(|c| !c.has_flag("stale")) {
            let (start, end) = (component.start, component.end.min(size));
            if start >= end {
                continue;
            }
            if component.pattern == Pattern::Mdt {
                spread.mdt_bytes = spread.mdt_bytes.saturating_add(end - start);
            } else if component.has_objects() {
                spread.add_objects(component, start, end);
            } else {
                continue;
            }
            stored.insert((start, end));
        }
        let mut reached = 0;
        for (start, end) in stored.into_iter().chain([(size, size)]) {
            spread.unplaced_bytes += start.saturating_sub(reached);
            reached = end.max(reached);
        }
        spread
    }

    fn add_objects(&mut self, component: &Component, start: u64, end: u64) {
        let pieces = end.div_ceil(component.stripe_size) - start / component.stripe_size;
        self.stripes = self.stripes.saturating_add(pieces);
        for (stripe, &ost) in (0..).zip(&component.osts) {
            let bytes = component.bytes_before(end, stripe) - component.bytes_before(start, stripe);
            if bytes > 0 {
                let total = self.bytes_by_ost.entry(ost).or_default();
                *total = total.saturating_add(bytes);
            }
        }
    }

    /// The index of the OST with the most bytes, and its number of bytes.
    pub fn busiest(&self) -> Option<(u32, u64)> {
        let osts = self.bytes_by_ost.iter().map(|(&ost, &bytes)| (ost, bytes));
        osts.rev().max_by_key(|&(_, bytes)| bytes)
    }
}

impl Layout {
    /// One location for each mirror that has a current component at `offset`.
    pub fn locate(&self, offset: u64) -> Vec<Location> {
        self.current()
            .filter(|component| (component.start..component.end).contains(&offset))
            .map(|component| Location {
                mirror: component.mirror,
                place: component.place(offset),
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn layouts() -> impl Strategy<Value = Layout> {
        vec((0..150u64, 1..12u64, vec(0..6u32, 0..7)), 1..5).prop_map(|parts| {
            let mut layout = Layout::default();
            let mut start = 0;
            for (length, stripe_size, osts) in parts {
                layout.components.push(Component {
                    start,
                    end: start + length,
                    stripe_size,
                    osts,
                    ..Component::default()
                });
                start += length;
            }
            layout
        })
    }

    /// Assigns the file's bytes to objects one at a time, without the division that is being
    /// tested.
    fn assign_each_byte(layout: &Layout, size: u64) -> BTreeMap<u64, (u32, u64)> {
        let mut places = BTreeMap::new();
        for component in &layout.components {
            let mut lengths = vec![0; component.osts.len()];
            let turns = (0..lengths.len())
                .cycle()
                .flat_map(|stripe| std::iter::repeat_n(stripe, component.stripe_size as usize));
            for (offset, stripe) in (0..size.min(component.end)).zip(turns) {
                if offset >= component.start {
                    places.insert(offset, (component.osts[stripe], lengths[stripe]));
                }
                lengths[stripe] += 1;
            }
        }
        places
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_calculation_agrees_with_assigning_each_byte(layout in layouts(), size in 0..500u64) {
            let assigned = assign_each_byte(&layout, size);
            let mut bytes_by_ost = BTreeMap::new();
            for (&at, &(ost, offset)) in &assigned {
                *bytes_by_ost.entry(ost).or_insert(0u64) += 1;
                let place = Place::Object { ost, offset };
                prop_assert_eq!(layout.locate(at), [Location { mirror: 0, place }]);
            }
            let spread = Spread::of(&layout.components, size);
            prop_assert_eq!(spread.bytes_by_ost, bytes_by_ost);
            prop_assert_eq!(spread.unplaced_bytes, size - assigned.len() as u64);
        }
    }
}
